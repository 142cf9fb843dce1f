# The seams through which programs written for stock gain, while CCCL_ASYNC_SCOPE is `all`.

# Puts an attribute at every mention of the anchor. `place` is BEFORE or AFTER, and the rest says where to look.
function(mark_each file attribute place anchor)
  cccl_async_include(${file} cuda/__cccl_async/config.h)
  cccl_async_count(mentions ${file} "${anchor}" ${ARGN})
  cccl_async_insert(${file} ${ARGN} TIMES ${mentions} ${place} "${anchor}" TEXT " ${attribute}")
endfunction()

cccl_async_seam(scoped_storage SPEED "with the scope at all, algorithms that wait do not use the pool")
set(file ${temporary_allocator})
cccl_async_include(${file} thrust/detail/allocator/scoped_storage.h)
cccl_async_insert(${file} IN allocate FIRST
  TEXT "if (T* const pooled = take_scoped_storage<T>(system(), cnt)) { return pointer(pooled); }")
cccl_async_insert(${file} IN deallocate FIRST TEXT "if (return_scoped_storage(system(), p.get())) { return; }")
# These policies are stock's types too, so the linker could pair stock's cudaFree with our allocation. Whatever owns such
# storage gets symbols of its own. temporary_array gets none at all: it is declared ahead in several places, so it cannot
# be tagged, and Clang ignores a tag on the declaration of a member.
set(tag CCCL_ASYNC_DETAIL_ABI_TAG)
mark_each(thrust/detail/allocator/temporary_allocator.h ${tag} AFTER class IN "class temporary_allocator")
mark_each(thrust/detail/trivial_sequence.h ${tag} AFTER struct IN "struct _trivial_sequence" "struct trivial_sequence")
foreach(member IN ITEMS " temporary_array(" " ~temporary_array(")
  mark_each(thrust/detail/temporary_array.h _CCCL_FORCEINLINE BEFORE "${member}" IN "class temporary_array")
endforeach()

cccl_async_seam(scoped_vector SPEED "with the scope at all, a device_vector does not reuse memory")
set(file thrust/system/cuda/memory_resource.h)
set(plain "<thrust::cuda_cub::is_cuda_malloc<Alloc, Dealloc>>")
cccl_async_include(${file} ${backend}/scoped_malloc.h)
cccl_async_expect(${file} "Alloc(&ret, bytes)" IN do_allocate)
cccl_async_insert(${file} IN do_allocate FIRST
  TEXT "if (void* const reused = thrust::cuda_cub::scoped_malloc${plain}(bytes)) { return Pointer(reused); }")
cccl_async_insert(${file} IN do_deallocate FIRST TEXT "if (thrust::cuda_cub::scoped_free${plain}(p)) { return; }")

cccl_async_seam(scoped_malloc SPEED "with the scope at all, thrust::malloc does not reuse memory")
set(file ${backend}/malloc_and_free.h)
set(plain "<cuda_cub::malloc_is_cuda_malloc>")
cccl_async_include(${file} ${backend}/scoped_malloc.h)
cccl_async_expect(${file} "cudaMalloc(&result, n)" IN malloc)
cccl_async_insert(${file} IN malloc FIRST TEXT "if (void* const reused = cuda_cub::scoped_malloc${plain}(n)) { return reused; }")
cccl_async_insert(${file} IN free FIRST TEXT "if (cuda_cub::scoped_free${plain}(ptr)) { return; }")

cccl_async_seam(element_read SPEED "with the scope at all, reading an element of a device_vector waits twice")
cccl_async_hook(thrust/device_vector.h ${backend}/element_read.h)

cccl_async_seam(zeroed_vector SPEED "with the scope at all, each new device_vector launches a fill and waits for it")
set(file thrust/detail/vector_base.inl)
set(request "detail::zeroed_allocation<Alloc> zeroing")
cccl_async_include(${file} thrust/detail/allocator/zeroed_allocation.h)
cccl_async_insert(${file} IN value_init ABOVE m_storage.allocate TEXT "${request};")
cccl_async_insert(${file} IN value_init ABOVE m_storage.value_initialize_n TEXT "if (zeroing.is_done()) { return; }")
cccl_async_insert(${file} IN fill_init ABOVE m_storage.allocate TEXT "${request}(x);")
cccl_async_insert(${file} IN fill_init ABOVE m_storage.uninitialized_fill_n TEXT "if (zeroing.is_done()) { return; }")

cccl_async_seam(assign_at_once SPEED "with the scope at all, assigning to a device_vector may launch and wait twice")
cccl_async_include(${file} thrust/detail/allocator/assign_at_once.h)
cccl_async_insert(${file} IN fill_assign FIRST
  TEXT "const detail::assign_at_once<Alloc, T, size_type> growing(m_size, capacity(), n);")
cccl_async_insert(${file} IN operator= TIMES 3 ABOVE "assign(v.begin()"
  TEXT "const detail::assign_at_once<Alloc, detail::element_of<decltype(v)>, size_type> growing(m_size, capacity(), v.size());")
