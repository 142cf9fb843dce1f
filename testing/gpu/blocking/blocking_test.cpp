// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Checks the table of docs/blocking.md against what each algorithm does.

#include "blocking_table.h"
#include "cases.h"
#include "gpu/support/beside_capture.h"
#include "gpu/support/device_backend.h"
#include "gpu/support/gpu_test.h"
#include "gpu/support/runtime_spy.h"
#include "support/whole_scope.h"

#include <map>
#include <regex>
#include <sstream>

namespace test
{
namespace
{

struct claim
{
  bool waits;
  bool capturable;
  bool in_every_release;
};

std::map<std::string, claim> documented()
{
  const std::regex row{R"(\| (`.*) \| (yes|no) \| (yes|no) \| (.*) \|)"};
  const std::regex entry{R"(`(\w+)`( \([a-z ]+\))?)"};
  std::map<std::string, claim> claims;
  std::istringstream text{blocking_table};
  std::smatch cells;
  for (std::string line; std::getline(text, line);)
  {
    if (std::regex_match(line, cells, row))
    {
      for (std::sregex_iterator found{cells[1].first, cells[1].second, entry}; found != std::sregex_iterator{}; ++found)
      {
        claims[found->str(1) + found->str(2)] = {cells[2] == "yes", cells[3] == "yes",
                                                 cells.str(4).find("From CCCL") == std::string::npos};
      }
    }
  }
  return claims;
}

std::string table_name(const algorithm_case& subject)
{
  return subject.name.substr(0, subject.name.find(':'));
}

TEST(BlockingTable, ListsExactlyTheCases)
{
  std::map<std::string, claim> unchecked = documented();
  for (const auto& cases : {cases_without_result(), cases_with_result()})
  {
    for (const algorithm_case& subject : cases)
    {
      EXPECT_EQ(documented().count(table_name(subject)), 1) << subject.name;
      unchecked.erase(table_name(subject));
    }
  }
  for (const auto& [name, entry] : unchecked)
  {
    EXPECT_FALSE(entry.in_every_release) << name << " has no case";
  }
}

class Blocking : public GpuTest
{
protected:
  void check_all(const std::vector<algorithm_case>& cases, policy_kind kind)
  {
    const std::map<std::string, claim> claims = documented();
    const arrays data;
    device_backend memory;
    const call_setting setting{kind, kind == policy_kind::bare ? default_handle() : stream, &memory, &data};
    for (const algorithm_case& subject : cases)
    {
      SCOPED_TRACE(subject.name);
      data.reset();
      const long long answer          = subject.call({policy_kind::par, stream, &memory, &data});
      const std::vector<int> expected = data.read();
      const claim said                = claims.at(table_name(subject));

      EXPECT_EQ(answer_behind_gate(subject, setting, said.waits), answer);
      EXPECT_TRUE(data.read() == expected);
      if (kind != policy_kind::bare && pools_expected())
      {
        data.reset();
        EXPECT_EQ(captures_and_replays(subject, setting), said.capturable);
        EXPECT_TRUE(!said.capturable || data.read() == expected);
      }
    }
  }

private:
  static long long answer_behind_gate(const algorithm_case& subject, const call_setting& setting, bool should_wait)
  {
    setting.data->reset();
    subject.call(setting); // Loads the kernels, and warms the fallback's cache.
    setting.data->reset();
    const gate held{setting.stream, std::chrono::milliseconds{should_wait ? 50 : 2000}};
    const long long answer = subject.call(setting);
    EXPECT_EQ(!held.is_shut(), should_wait);
    return answer;
  }

  static bool captures_and_replays(const algorithm_case& subject, const call_setting& setting)
  {
    bool threw        = false;
    const auto record = [&] {
      try
      {
        subject.call(setting);
      }
      catch (const std::exception&)
      {
        threw = true;
      }
    };
    try
    {
      const graph captured{setting.stream, record};
      captured.launch(setting.stream);
      check(cudaStreamSynchronize(setting.stream));
      return !threw;
    }
    catch (const std::runtime_error&)
    {
      cudaGetLastError();
      return false;
    }
  }
};

TEST_F(Blocking, BarePolicy)
{
  check_all(cases_without_result(), policy_kind::bare);
}

TEST_F(Blocking, OnAStream)
{
  check_all(cases_without_result(), policy_kind::on_stream);
}

TEST_F(Blocking, AttachedAllocator)
{
  check_all(cases_without_result(), policy_kind::attached_allocator);
}

TEST_F(Blocking, AttachedResource)
{
  check_all(cases_without_result(), policy_kind::attached_resource);
}

TEST_F(Blocking, OptedInPolicy)
{
  check_all(cases_without_result(), policy_kind::opted_in);
}

TEST_F(Blocking, CallsWithAResult)
{
  check_all(cases_with_result(), policy_kind::attached_allocator);
}

// The docs say that these wait as stock does.
bool is_search_for_one_value(const algorithm_case& subject)
{
  return subject.name == "equal_range" || subject.name.find("(one value)") != std::string::npos;
}

TEST_F(Blocking, CallsWithAResultWaitOnceAndOnlyForTheirOwnStream)
{
  const arrays data;
  device_backend memory;
  const stream_owner other = make_stream();
  const call_setting setting{policy_kind::attached_allocator, stream, &memory, &data};
  for (const algorithm_case& subject : cases_with_result())
  {
    if (is_search_for_one_value(subject))
    {
      continue;
    }
    SCOPED_TRACE(subject.name);
    subject.call(setting);
    data.reset();
    const gate elsewhere{other.get()};
    runtime_spy spy;
    subject.call(setting);
    EXPECT_TRUE(elsewhere.is_shut());
    EXPECT_THAT(spy.waits.load(), ::testing::AnyOf(1, subject.name == "is_partitioned" ? 2 : 1));
    EXPECT_EQ(spy.copies_to_pageable_memory, CCCL_VERSION >= 3006000 && subject.name == "minmax_element" ? 1 : 0);
  }
}

TEST_F(Blocking, CallsWithAResultRefuseACaptureAndLeaveItEmpty)
{
  const arrays data;
  device_backend memory;
  for (const policy_kind kind : {policy_kind::on_stream, policy_kind::attached_allocator})
  {
    for (const algorithm_case& subject : cases_with_result())
    {
      SCOPED_TRACE(subject.name);
      const std::string message =
        refusal_under_capture(stream, [&] { return subject.call({kind, stream, &memory, &data}); });
      EXPECT_THAT(message, HasSubstr("must wait for it, so a graph cannot capture it; make the call outside"));
      if (subject.name.rfind("set_", 0) != 0)
      {
        const bool is_search = is_search_for_one_value(subject);
        EXPECT_THAT(message, HasSubstr(is_search ? "the search for a range of values" : " cub::Device"));
        if (!is_search && subject.name.rfind("unique_by_key", 0) != 0)
        {
          EXPECT_THAT(message, HasSubstr("or use thrust::cuda::deferred::"));
        }
      }
    }
  }
}

class workspace_backend final : public backend
{
public:
  explicit workspace_backend(std::size_t bytes)
      : storage(bytes)
  {}

  cuda::mr::workspace storage;

private:
  void* allocate(std::size_t bytes, std::optional<cudaStream_t> stream) override
  {
    return storage.allocate(stream.value_or(nullptr), bytes);
  }

  void deallocate(void* address, std::size_t bytes, std::optional<cudaStream_t> stream) override
  {
    storage.deallocate(stream.value_or(nullptr), address, bytes);
  }
};

TEST_F(Blocking, APlanOfEachAlgorithmRunsNothingAndIsEnoughWithLittleToSpare)
{
  const arrays data;
  for (const auto& cases : {cases_with_result(), cases_without_result()})
  {
    for (const algorithm_case& subject : cases)
    {
      SCOPED_TRACE(subject.name);
      data.reset();
      if (CCCL_VERSION >= 3006000 && subject.name == "minmax_element") // It copies its result past our overloads.
      {
        EXPECT_THAT(
          refusal_of<std::runtime_error>([&] { return subject.call({policy_kind::planned, stream, nullptr, &data}); }),
          HasSubstr("minmax_element"));
        cudaGetLastError();
        continue;
      }
      const std::vector<int> before = data.read();
      workspace_backend memory{static_cast<std::size_t>(subject.call({policy_kind::planned, stream, nullptr, &data}))};
      EXPECT_TRUE(data.read() == before);
      EXPECT_NO_THROW(subject.call({policy_kind::attached_allocator, stream, &memory, &data}));
      EXPECT_LE(memory.storage.capacity(), memory.storage.peak_bytes() + 512);
    }
  }
}

// Its calls are ones that a capture in global mode forbids.
class driver_backend final : public backend
{
  void* allocate(std::size_t bytes, std::optional<cudaStream_t> stream) override
  {
    void* address = nullptr;
    check(stream ? cudaMallocAsync(&address, bytes, *stream) : cudaMalloc(&address, bytes));
    return address;
  }

  void deallocate(void* address, std::size_t /*bytes*/, std::optional<cudaStream_t> stream) override
  {
    check(stream ? cudaFreeAsync(address, *stream) : cudaFree(address));
  }
};

class BesideACapture : public GpuTest
{
protected:
  // The first call of each is cold.
  void check_all(policy_kind kind, std::initializer_list<std::launch> callers)
  {
    const arrays data;
    driver_backend memory;
    for (const auto& cases : {cases_with_result(), cases_without_result()})
    {
      for (const algorithm_case& subject : cases)
      {
        SCOPED_TRACE(subject.name);
        for (const std::launch caller : callers)
        {
          data.reset();
          long long answer = 0;
          expect_harmless_to_a_capture(caller, [&] { answer = subject.call({kind, stream, &memory, &data}); });
          const std::vector<int> outputs = data.read();
          data.reset();
          EXPECT_EQ(answer, subject.call({policy_kind::par, stream, &memory, &data}));
          EXPECT_TRUE(data.read() == outputs);
        }
      }
    }
  }
};

TEST_F(BesideACapture, NoAlgorithmOnThePoolHarmsIt)
{
  check_all(policy_kind::on_stream, {another_thread, another_thread, capturing_thread});
}

TEST_F(BesideACapture, NoAlgorithmOnAUsersAllocatorHarmsIt)
{
  check_all(policy_kind::attached_allocator, {another_thread, capturing_thread});
}

TEST_F(BesideACapture, NoAlgorithmUnderParHarmsAnotherThreads)
{
  check_all(policy_kind::par, {another_thread});
}

TEST_F(BesideACapture, NoAlgorithmUnderParHarmsAnotherThreadsWithTheScopeAtAll)
{
  const whole_scope all;
  check_all(policy_kind::par, {another_thread});
}

TEST_F(Blocking, WithTheScopeAtAllParGivesTheSameAndWaitsForItsOwnStreamAlone)
{
  const arrays data;
  const stream_owner other = make_stream();
  const call_setting setting{policy_kind::par, stream, nullptr, &data};
  for (const auto& cases : {cases_with_result(), cases_without_result()})
  {
    for (const algorithm_case& subject : cases)
    {
      SCOPED_TRACE(subject.name);
      data.reset();
      const long long answer          = subject.call(setting);
      const std::vector<int> expected = data.read();

      const whole_scope all;
      data.reset();
      subject.call(setting);
      data.reset();
      {
        const gate elsewhere{other.get()};
        const gate own{stream, std::chrono::milliseconds{5}};
        EXPECT_EQ(subject.call(setting), answer);
        EXPECT_EQ(cudaStreamQuery(stream), cudaSuccess);
        EXPECT_TRUE(elsewhere.is_shut());
      }
      EXPECT_TRUE(data.read() == expected);
    }
  }
}

TEST_F(Blocking, WithTheScopeAtAllParWaitsOnceForAResult)
{
  const arrays data;
  const whole_scope all;
  // Under par, each of the steps that these are made of waits.
  const std::regex in_steps{"is_partitioned|(stable_)?partition(:.*)?|unique(_by_key)?(:.*)?"};
  for (const algorithm_case& subject : cases_with_result())
  {
    SCOPED_TRACE(subject.name);
    data.reset();
    runtime_spy spy;
    subject.call({policy_kind::par, stream, nullptr, &data});
    if (!is_search_for_one_value(subject))
    {
      EXPECT_LE(spy.waits, std::regex_match(subject.name, in_steps) ? 3 : 1);
      EXPECT_EQ(spy.copies_to_pageable_memory, 0);
    }
  }
}

} // namespace
} // namespace test
