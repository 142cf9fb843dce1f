# The seams through which programs written for stock gain, while CCCL_ASYNC_SCOPE is `all`.

# Puts an attribute at every mention of the anchor. `place` is BEFORE or AFTER, and the rest says where to look.
function(mark_each file attribute place anchor)
  cccl_async_include(${file} cuda/__cccl_async/config.h)
  cccl_async_count(mentions ${file} "${anchor}" ${ARGN})
  cccl_async_insert(${file} ${ARGN} TIMES ${mentions} ${place} "${anchor}" TEXT " ${attribute}")
endfunction()

# Opens the function with an `if` that returns `value`, and says why.
function(begin_with_return function comment condition value)
  return_if(statement "${condition}" "${value}")
  cccl_async_insert(${file} IN ${function} FIRST TEXT "// ${comment}\n${statement}")
endfunction()

set(may_reuse "With CCCL_ASYNC_SCOPE=all, the memory may come from the pool.")
set(may_keep "Memory that came from the pool goes back to it.")

cccl_async_seam(scoped_storage SPEED "with the scope at all, algorithms that wait do not use the pool")
set(file ${temporary_allocator})
cccl_async_include(${file} thrust/detail/allocator/scoped_storage.h)
begin_with_return(allocate "${may_reuse}" "T* const pooled = take_scoped_storage<T>(system(), cnt)" "pointer(pooled)")
begin_with_return(deallocate "${may_keep}" "return_scoped_storage(system(), p.get())" "")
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
cccl_async_include(${file} ${backend}/scoped_malloc.h)
cccl_async_expect(${file} "Alloc(&ret, bytes)" IN do_allocate)
begin_with_return(do_allocate "${may_reuse}"
  "void* const reused = thrust::cuda_cub::scoped_malloc<is_plain>(bytes)" "Pointer(reused)")
begin_with_return(do_deallocate "${may_keep}" "thrust::cuda_cub::scoped_free<is_plain>(p)" "")
cccl_async_insert(${file} IN do_allocate do_deallocate TIMES 2 FIRST
  TEXT "constexpr bool is_plain = thrust::cuda_cub::is_cuda_malloc<Alloc, Dealloc>;")

cccl_async_seam(scoped_malloc SPEED "with the scope at all, thrust::malloc does not reuse memory")
set(file ${backend}/malloc_and_free.h)
set(plain "<cuda_cub::malloc_is_cuda_malloc>")
cccl_async_include(${file} ${backend}/scoped_malloc.h)
cccl_async_expect(${file} "cudaMalloc(&result, n)" IN malloc)
begin_with_return(malloc "${may_reuse}" "void* const reused = cuda_cub::scoped_malloc${plain}(n)" reused)
begin_with_return(free "${may_keep}" "cuda_cub::scoped_free${plain}(ptr)" "")

cccl_async_seam(element_read SPEED "with the scope at all, reading an element of a device_vector waits twice")
cccl_async_hook(thrust/device_vector.h ${backend}/element_read.h)

cccl_async_seam(zeroed_vector SPEED "with the scope at all, each new device_vector launches a fill and waits for it")
set(file thrust/detail/vector_base.inl)
set(request "// With CCCL_ASYNC_SCOPE=all, the allocation may bring zeros, which spares a fill.\ndetail::zeroed_allocation<Alloc> zeroing")
return_if(return_if_zeroed "zeroing.is_done()" "")
cccl_async_include(${file} thrust/detail/allocator/zeroed_allocation.h)
cccl_async_insert(${file} IN value_init ABOVE m_storage.allocate TEXT "${request};")
cccl_async_insert(${file} IN value_init ABOVE m_storage.value_initialize_n TEXT "${return_if_zeroed}")
cccl_async_insert(${file} IN fill_init ABOVE m_storage.allocate TEXT "${request}(x);")
cccl_async_insert(${file} IN fill_init ABOVE m_storage.uninitialized_fill_n TEXT "${return_if_zeroed}")

cccl_async_seam(assign_at_once SPEED "with the scope at all, assigning to a device_vector may launch and wait twice")
cccl_async_include(${file} thrust/detail/allocator/assign_at_once.h)
cccl_async_insert(${file} IN fill_assign FIRST
  TEXT "${unused} growing = detail::assign_at_once<Alloc, T, size_type>(m_size, capacity(), n);")
cccl_async_insert(${file} IN operator= TIMES 3 ABOVE "assign(v.begin()"
  TEXT "${unused} growing = detail::assign_at_once<Alloc, detail::element_of<decltype(v)>, size_type>(m_size, capacity(), v.size());")
