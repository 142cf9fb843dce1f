"""Rewrites our headers as CCCL's own. docs/upstream.md describes the stages."""
