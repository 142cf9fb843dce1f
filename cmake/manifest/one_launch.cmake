# The seams through which a small call is one launch of a kernel of ours.

# Begins the seam of one file of the base. `family` is the header of ours that has its algorithms.
macro(one_launch_seam name family)
  set(file ${backend}/${name}.h)
  cccl_async_seam(${name}_in_one_launch SPEED "a small call in ${name}.h takes more than one launch")
  cccl_async_include(${file} ${backend}/one_launch/${family}.h)
endmacro()

# Opens the overload of `function` that has these parameters with an attempt of our `algorithm`, which gets them all.
# `result` is what to return if that succeeds, and may use its `answer`.
function(attempt function parameters algorithm result)
  return_if(return_result "answer != one_launch::declined" "${result}")
  cccl_async_insert(${file} IN ${function} TAKING "${parameters}" ${ARGN} FIRST TEXT "\
// A small call may take just one launch.
const auto answer = one_launch::attempt<one_launch::${algorithm}>(${parameters});
${return_result}")
endfunction()

macro(one_launch_reduction_seam name)
  one_launch_seam(${name} reductions)
  # Ours takes this tuning. Other hubs in the file have other policies.
  cccl_async_expect(cub/device/dispatch/tuning/tuning_reduce.cuh "struct Policy600" IN "struct policy_hub" WITH sm100_tuning)
endmacro()

one_launch_seam(scan scans)
attempt(inclusive_scan_n_impl "policy, first, num_items, result, scan_op" inclusive_scan "result + answer")
attempt(inclusive_scan_n_impl "policy, first, num_items, result, init, scan_op" inclusive_scan "result + answer")
attempt(exclusive_scan_n_impl "policy, first, num_items, result, init, scan_op" exclusive_scan "result + answer")

one_launch_seam(scan_by_key scans)
set(ranges "policy, keys, values, result, num_items")
attempt(inclusive_scan_by_key_n "${ranges}, equality_op, scan_op" scan_by_key "result + answer")
attempt(exclusive_scan_by_key_n "${ranges}, init_value, equality_op, scan_op" scan_by_key "result + answer")

one_launch_seam(reduce_by_key scans)
attempt(reduce_by_key_dispatch
  "policy, keys_first, num_items, values_first, keys_output, values_output, equality_op, reduction_op"
  reduce_by_key "{keys_output + answer, values_output + answer}")

one_launch_reduction_seam(reduce)
attempt(reduce_n_impl "policy, first, num_items, init, binary_op" reduce init)

one_launch_reduction_seam(transform_reduce)
attempt(transform_reduce_n_impl "policy, first, num_items, unary_op, init, binary_op" reduce init)

one_launch_reduction_seam(find)
attempt(find_if_n "policy, first, num_items, predicate" find_if "first + answer")

one_launch_reduction_seam(extrema)
set(parameters "policy, first, last, binary_pred")
attempt(min_element "${parameters}" min_element "first + answer")
attempt(max_element "${parameters}" max_element "first + answer")
attempt(minmax_element "${parameters}" minmax_element
  "{first + one_launch::least_in(answer), first + one_launch::greatest_in(answer)}")

one_launch_seam(copy_if selections)
attempt(copy_if "policy, first, last, result, pred" copy_if "one_launch::advanced(result, answer)")
attempt(copy_if "policy, first, last, stencil, result, pred" copy_if "one_launch::advanced(result, answer)")

one_launch_seam(remove selections)
attempt(remove_if "policy, first, last, predicate" remove_if "one_launch::advanced(first, answer)")
attempt(remove_if "policy, first, last, stencil, predicate" remove_if "one_launch::advanced(first, answer)")

# Later bases have a way of their own for a range that is its own output.
one_launch_seam(unique selections)
attempt(unique_copy "policy, first, last, result, binary_pred" unique "one_launch::advanced(result, answer)")
attempt(unique "policy, first, last, binary_pred" unique "one_launch::advanced(first, answer)")

one_launch_seam(unique_by_key selections)
attempt(unique_by_key_copy "policy, keys_first, keys_last, values_first, keys_result, values_result, binary_pred"
  unique_by_key "{keys_result + answer, values_result + answer}")

one_launch_seam(partition selections)
attempt(stable_partition_copy "policy, first, last, stencil, selected_result, rejected_result, predicate"
  partition_copy "{selected_result + answer, rejected_result + (last - first - answer)}" WITH "partition(policy")
attempt(inplace_partition "policy, first, last, stencil, predicate" partition "first + answer")
attempt(stable_partition "policy, first, last, predicate" stable_partition "first + answer")
attempt(stable_partition "policy, first, last, stencil, predicate" stable_partition "first + answer")

# After the base has asked CUB for its storage, which tells whether one block would do the sort.
one_launch_seam(sort sort)
cccl_async_code(code ${file} IN radix_sort)
string(REGEX MATCH "SORT_ITEMS|SortItems" has_items "${code}")
set(call "attempt<one_launch::sort>(policy, keys, items, count, ${has_items}{}, CompareOp{})")
cccl_async_expect(${file} "items_count = ${has_items}::value" IN radix_sort)
cccl_async_expect(${file} "Key* keys, Item* items, Size count, CompareOp)" IN radix_sort)
return_if(return_if_sorted "temp_storage_bytes > 1\n    && one_launch::${call}\n         != one_launch::declined" "")
cccl_async_insert(${file} IN radix_sort ABOVE "size_t keys_temp_storage"
  TEXT "// A sort that needs more than one block may still take just one launch.\n${return_if_sorted}")
