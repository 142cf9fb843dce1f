// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "release.h"

namespace bench
{

const release our_release{call_our_nosync,
                          call_with_our_pool_attached,
                          our_value_calls,
                          our_cub_calls,
                          our_device_vector_step,
                          preallocated_vector_step,
                          zeroed_stream_vector_step,
                          stream_vector_step,
                          our_particle_step,
                          make_our_pool,
                          make_new_pool,
                          make_our_workspace};

} // namespace bench
