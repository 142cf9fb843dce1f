// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The runtime layer over the model in fake_gpu.h. Selected with CCCL_ASYNC_RUNTIME_HEADER.

#pragma once

#include <cuda/__cccl_async/config.h>

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace fake
{
struct context;
} // namespace fake

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::runtime
{

using context = fake::context*;

const char* error_text(cudaError_t status) noexcept;
bool has_unreported_error() noexcept;
void forget_error() noexcept;
void mark_range(const char* name) noexcept;

cudaError_t supports_pools(int device, int& supported) noexcept;
cudaError_t total_memory(int device, std::size_t& bytes) noexcept;
cudaError_t selected_device(int& device) noexcept;
cudaError_t free_memory(std::size_t& bytes) noexcept;

cudaError_t start_primary_context(int device) noexcept;
cudaError_t primary_context(int device, context& primary) noexcept;
cudaError_t context_id(context of, unsigned long long& id) noexcept;
cudaError_t push_context(context pushed) noexcept;
cudaError_t pop_context() noexcept;
cudaError_t current_context(context& current) noexcept;
cudaError_t current_device(int& device) noexcept;

cudaError_t capture_status(cudaStream_t stream, cudaStreamCaptureStatus& status) noexcept;
cudaError_t stream_id(cudaStream_t stream, unsigned long long& id) noexcept;
cudaError_t stream_flags(cudaStream_t stream, unsigned& flags) noexcept;
cudaError_t stream_context(cudaStream_t stream, context& owner) noexcept;
bool is_green(cudaStream_t stream) noexcept;
cudaError_t capture_id(cudaStream_t stream, unsigned long long& id) noexcept;
cudaGraphNode_t last_captured_node(cudaStream_t stream) noexcept;
cudaGraphNode_t node_before(cudaGraphNode_t node) noexcept;
cudaError_t exchange_capture_mode(cudaStreamCaptureMode& mode) noexcept;
cudaError_t notify_after_graph(cudaStream_t stream, cudaHostFn_t notify, void* argument) noexcept;
cudaError_t create_stream(cudaStream_t& stream) noexcept;
cudaError_t destroy_stream(cudaStream_t stream) noexcept;
cudaError_t query_stream(cudaStream_t stream) noexcept;
cudaError_t wait_for_stream(cudaStream_t stream) noexcept;
cudaError_t queue_empty_callback(cudaStream_t stream) noexcept;
cudaError_t start_callback_thread() noexcept;

cudaError_t create_event(cudaEvent_t& event) noexcept;
cudaError_t record_event(cudaEvent_t event, cudaStream_t stream) noexcept;
cudaError_t query_event(cudaEvent_t event) noexcept;
cudaError_t wait_for_event(cudaStream_t stream, cudaEvent_t event) noexcept;
cudaError_t destroy_event(cudaEvent_t event) noexcept;

cudaError_t create_pool(int device, cudaMemPool_t& pool) noexcept;
cudaError_t set_release_threshold(cudaMemPool_t pool, std::uint64_t bytes) noexcept;
cudaError_t reserved_memory(cudaMemPool_t pool, std::uint64_t& bytes) noexcept;
cudaError_t pool_is_writable_from(cudaMemPool_t pool, int device, bool& writable) noexcept;
cudaError_t trim_pool(cudaMemPool_t pool) noexcept;
cudaError_t graph_memory(int device, std::uint64_t& bytes) noexcept;
cudaError_t trim_graph_memory(int device) noexcept;
cudaError_t destroy_pool(cudaMemPool_t pool) noexcept;
cudaError_t allocate_async(void*& address, std::size_t bytes, cudaMemPool_t pool, cudaStream_t stream) noexcept;
cudaError_t free_async(void* address, cudaStream_t stream) noexcept;
cudaError_t copy_async(void* to, const void* from, std::size_t bytes, cudaStream_t stream) noexcept;
cudaError_t fill_async(void* to, int byte, std::size_t bytes, cudaStream_t stream) noexcept;
cudaError_t allocate_sync(void*& address, std::size_t bytes) noexcept;
cudaError_t free_sync(void* address) noexcept;
cudaError_t check_may_allocate() noexcept;
cudaError_t free_a_token() noexcept;
std::size_t whole_allocation_at(const void* address, context made_in) noexcept;
bool is_pageable(const void* address) noexcept;
bool graphs_reach(const void* address) noexcept;
bool exports_handle(const void* address) noexcept;
cudaError_t allocate_pinned(void*& address, std::size_t bytes) noexcept;
cudaError_t allocate_mapped(void*& on_host, void*& on_device, std::size_t bytes) noexcept;
cudaError_t register_mapped(void* on_host, void*& on_device, std::size_t bytes) noexcept;
cudaError_t unregister_mapped(void* on_host) noexcept;
cudaError_t free_pinned(void* address) noexcept;

cudaError_t mapping_granule(int device, std::size_t& bytes) noexcept;
cudaError_t reserve_addresses(void*& start, std::size_t bytes) noexcept;
cudaError_t release_addresses(void* start, std::size_t bytes) noexcept;
cudaError_t map_memory(void* start, std::size_t bytes, int device) noexcept;
cudaError_t unmap_memory(void* start, std::size_t bytes) noexcept;

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::runtime
