// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Names that other libraries define as macros, and that stock CCCL's headers bear. Any use of one is an error here.

#pragma once

#include <termios.h>

// Qt
#define emit @
#define foreach @
#define forever @
#define signals @
#define slots @

// X11
#define Above @
#define Always @
#define Below @
#define Bool @
#define Complex @
#define Convex @
#define False @
#define KeepAlive @
#define None @
#define Status @
#define Success @
#define True @

// Windows
#define ERROR @
#define far @
#define hyper @
#define IN @
#define interface @
#define leave @
#define near @
#define OUT @
#define small @

// Unreal Engine
#define ensure(...) @
#define verify(...) @
