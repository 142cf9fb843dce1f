# The seam that lets a device_vector use a stream_allocator on any stream. vector_turn.h says how.

set(file thrust/detail/vector_base.inl)

# The conditions say when the member has work, and when that is an algorithm without a policy. The rest says where it is.
function(take_turn work copies)
  cccl_async_insert(${file} IN ${ARGN} FIRST TEXT "${unused} turn = detail::take_turn(*this, ${work}, ${copies});")
endfunction()

cccl_async_seam(vector_stream NEEDED "a device_vector with a stream_allocator could lose its values")
cccl_async_include(${file} thrust/detail/stream_order/take_turn.h)

set(any "detail::is_work_for<Alloc>(first, last)")
set(moves_all "!empty() && n > capacity() - size()")
set(constructs "!::std::is_trivially_copy_constructible_v<T>") # Then even an empty copy waits for the default stream.
# So does an empty fill, in a base that has a wait in fill.h.
cccl_async_count(fill_waits ${backend}/fill.h synchronize_optional)
if(fill_waits)
  set(insertion_copies true)
  set(assignment_copies "n <= capacity()")
else()
  set(insertion_copies "position != end() || (${moves_all})")
  set(assignment_copies "n <= capacity() && !empty()")
endif()

take_turn("n != 0"             false                             value_init)
take_turn("n != 0"             false                             fill_init)
take_turn("${any}"             true                              range_init)
take_turn("${any}"             true                              copy_insert)
take_turn("${any} || !empty()" true                              range_assign)
take_turn("n > capacity()"     "!empty()"                        reserve)
take_turn("n != 0"             "${moves_all}"                    append)
take_turn("n != 0"             "${insertion_copies}"             fill_insert)
take_turn("n != 0 || !empty()" "${assignment_copies}"            fill_assign)
take_turn("first != end()"     "last != end() || ${constructs}"  erase WITH overlapped_copy)
take_turn("capacity() != 0"    false                             ~vector_base)
take_turn("capacity() != 0"    false                             operator= WITH "vector_base&&")

# The vector that is copied may have a stream too.
set(source_turn "${unused} source_turn = detail::take_turn(v, !v.empty(), true);")
cccl_async_insert(${file} IN vector_base TIMES 4 ABOVE "range_init(v.begin()" TEXT "${source_turn}")
cccl_async_insert(${file} IN operator= TIMES 3 ABOVE "assign(v.begin()" TEXT "${source_turn}")

cccl_async_count(keeps_allocator ${file} "temp(n, x," IN fill_assign)
if(NOT keeps_allocator)
  cccl_async_insert(${file} IN fill_assign AFTER "temp(n, x" TEXT ", detail::allocator_to_replace(*this)")
endif()

# A member allocates and constructs on the allocator's stream, and may then copy on the default stream.
set(file thrust/detail/contiguous_storage.inl)
cccl_async_include(${file} thrust/detail/stream_order/take_turn.h)
take_turn(true false uninitialized_copy TIMES 2)
