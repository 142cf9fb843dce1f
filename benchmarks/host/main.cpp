// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Runs every row, or the part that its argument names, and prints JSON lines: the machine first, then one for each row.
// report.py reads them.

#include "harness/our_state.h"
#include "harness/row.h"
#include "release.h"
#include "stream_pool/scale.h"

#include <array>
#include <map>
#include <set>

namespace bench
{
namespace
{

constexpr std::size_t common_size = 65536;
constexpr std::chrono::milliseconds brief{120}; // For the parts with very many rows.

contender tuned_stock(call_type call, std::deque<lane>* own_lanes = nullptr)
{
  return {"tuned stock", std::move(call), own_lanes, true};
}

// Ours and the baseline's, for one call of a list.
std::vector<contender> listed_call(decltype(release::value_calls) release::* list, const workload& data,
                                   std::size_t index)
{
  return on_each_release(
    [&](const release& code) { return std::vector<contender>{{"ours", (code.*list)(data)[index].second}}; });
}

class suite
{
public:
  // The fallback is compared only with the floor. Stock's par_nosync cannot run where the fallback is needed.
  explicit suite(bool with_peers)
      : with_peers_(with_peers)
  {
    storages_["floor"] = make_preallocated();
    if (with_peers)
    {
      storages_["driver pool"] = make_driver_pool();
      storages_["CUB cache"]   = make_cub_cache();
#ifdef BENCH_HAS_RMM
      storages_["RMM pool"] = make_rmm_pool();
#endif
    }
  }

  // Every part, or the one that is named.
  void run(const std::string& only) const
  {
    const std::vector<std::pair<std::string, void (suite::*)() const>> parts{
      {"sizes", &suite::every_size}, {"calls", &suite::other_calls},   {"values", &suite::values},
      {"cub", &suite::cub},          {"threads", &suite::threads},     {"steps", &suite::whole_steps},
      {"scale", &suite::scale},      {"streams", &suite::many_streams}};
    bool ran = false;
    for (const auto& [name, part] : parts)
    {
      if (only.empty() || only == name)
      {
        (this->*part)();
        ran = true;
      }
    }
    if (!ran)
    {
      throw std::invalid_argument{"the part is \"" + only
                                  + "\", but must be sizes, calls, values, cub, threads, steps, scale or streams"};
    }
  }

private:
  void every_size() const
  {
    for (unsigned exponent = 10; exponent <= 26; exponent += 2)
    {
      std::deque<lane> lanes = make_lanes(1, std::size_t{1} << exponent);
      scan_and_sort("step", step_loop, lanes);
      scan_and_sort("queue", queue_loop, lanes);
    }
  }

  void other_calls() const
  {
    std::deque<lane> one = make_lanes(1, common_size);
    measure({"step", step_loop, "reduce", calling(algorithm::reduce)}, one);
    measure({"step", step_loop, "copy_if", calling(algorithm::copy_if)}, one);
    allocation_alone(one);

    std::deque<lane> legacy;
    legacy.emplace_back(common_size, true);
    scan_and_sort("queue, legacy stream", queue_loop, legacy);
  }

  void values() const
  {
    if (!with_peers_)
    {
      return;
    }
    for (unsigned exponent = 10; exponent <= 26; exponent += 2)
    {
      std::deque<lane> lanes = make_lanes(1, std::size_t{1} << exponent);
      const workload data{lanes.front().size};
      const named_calls stock = stock_value_calls(data);
      for (std::size_t index = 0; index < stock.size(); ++index)
      {
        row subject{"result", result_loop, stock[index].first, listed_call(&release::value_calls, data, index)};
        subject.contenders.push_back(tuned_stock(stock[index].second));
        const bool is_headline = subject.call_name == "reduce" || subject.call_name == "copy_if";
        for (const auto& [name, from] : storages_)
        {
          if (is_headline || name == "floor")
          {
            subject.contenders.push_back({name, stock_value_calls(data, *from)[index].second});
          }
        }
        if (subject.call_name == "reduce")
        {
          subject.contenders.push_back({"CUB to pinned", [&](lane& on) { reduce_to_pinned(data, on); }});
        }
        subject.duration = is_headline ? subject.duration : brief;
        measure(subject, lanes);
      }
    }
  }

  void cub() const
  {
    for (unsigned exponent = 10; exponent <= 26 && with_peers_; exponent += 4)
    {
      std::deque<lane> lanes = make_lanes(1, std::size_t{1} << exponent);
      const workload data{lanes.front().size};
      std::deque<lane> stock_lanes = make_lanes(1, lanes.front().size); // Keeps the driver pool off the others' stream.
      const named_calls stock      = stock_cub_calls(data);
      const named_calls two_phases = preallocated_cub_calls(data);
      for (std::size_t index = 0; index < stock.size(); ++index)
      {
        const std::string& name           = stock[index].first;
        std::vector<contender> contenders = listed_call(&release::cub_calls, data, index);
        contenders.push_back({"two phases", two_phases[index].second});
        contenders.push_back(tuned_stock(stock[index].second, &stock_lanes));
        measure({"CUB step", step_loop, name, contenders, brief}, lanes);
        if (exponent <= 18) // Beyond that the host's time is hidden.
        {
          measure({"CUB queue", queue_loop, name, contenders, brief}, lanes);
        }
      }
    }
  }

  void threads() const
  {
    std::deque<lane> eight = make_lanes(8, common_size);
    scan_and_sort("8 threads", thread_loop, eight);
    std::deque<lane> sixteen = make_lanes(16, common_size);
    scan_and_sort("16 threads", thread_loop, sixteen);
  }

  void scale() const
  {
    if (!with_peers_)
    {
      return;
    }
    // The sort's storage is too large for the cache, so it is the driver pool that must keep it.
    std::deque<lane> one = make_lanes(1, std::size_t{1} << 24U);
    std::vector<std::shared_ptr<void>> alive;
    std::vector<contender> sorts = on_each_release([&](const release& code) {
      constexpr std::size_t bytes         = std::size_t{8} << 30U;
      const std::shared_ptr<storage> pool = code.make_pool();
      alive.emplace_back(pool->allocate(one.front(), bytes),
                         [pool, &one](void* block) { pool->deallocate(one.front(), block, bytes); });
      return std::vector<contender>{{"ours", [call = code.nosync](lane& on) { call(algorithm::sort_by_key, on); }}};
    });
    sorts.push_back(tuned_stock([](lane& on) { call_stock_nosync(algorithm::sort_by_key, on); }));
    sorts.push_back(
      {"floor", [this](lane& on) { call_stock_nosync(algorithm::sort_by_key, on, *storages_.at("floor")); }});
    measure({"scale", step_loop, "sort beside 8 GiB", sorts}, one);
    alive.clear();
    one.front().wait();

    measure_many_blocks();
    measure_passing_streams();
  }

  // A stream that has used a driver pool, or waited for one that has, is slower from then on. So each contender has
  // streams of its own. Those on driver pools take milliseconds a call here, and slow every wait in the process. So
  // only tuned stock runs: alone, briefly, and after all other rows.
  void many_streams() const
  {
    const std::set<std::string> entered{"ours", "baseline", "floor", "CUB cache", "RMM pool"};
    const std::array sizes{std::size_t{1024}, common_size, 4 * common_size};
    const std::array calls{std::pair{"scan", algorithm::scan}, std::pair{"sort_by_key", algorithm::sort_by_key}};
    for (const std::size_t size : sizes)
    {
      std::map<std::string, std::deque<lane>> lanes;
      for (const auto& [name, what] : calls)
      {
        std::vector<contender> contenders;
        for (const contender& each : calling(what))
        {
          if (entered.count(each.name) == 0)
          {
            continue;
          }
          std::deque<lane>& own = lanes[each.name];
          if (own.empty())
          {
            own = make_lanes(1000, size);
          }
          contenders.push_back({each.name, each.call, &own});
        }
        constexpr std::size_t rounds = 25; // These turns vary more than any others.
        measure({"1,000 streams", turn_loop, name, contenders, brief, rounds}, lanes["ours"]);
      }
    }
    if (!with_peers_)
    {
      return;
    }
    for (const std::size_t size : sizes)
    {
      std::deque<lane> lanes = make_lanes(1000, size);
      for (const auto& [name, what] : calls)
      {
        const contender alone = tuned_stock([what = what](lane& on) { call_stock_nosync(what, on); });
        measure({"1,000 streams", lone_turn_loop, name, {alone}, std::chrono::seconds{2}, 1}, lanes);
      }
    }
  }

  static std::deque<lane> make_lanes(int count, std::size_t size)
  {
    std::deque<lane> lanes;
    for (int made = 0; made < count; ++made)
    {
      lanes.emplace_back(size);
    }
    return lanes;
  }

  void whole_steps() const
  {
    if (!with_peers_)
    {
      return;
    }
    std::vector<contender> vectors = on_each_release([](const release& code) {
      return std::vector<contender>{{"device_vector on our tree", code.device_vector},
                                    {"preallocated vector", code.preallocated_vector},
                                    {"stream_vector, zeroed", code.zeroed_stream_vector},
                                    {"ours", code.stream_vector}};
    });
    vectors.insert(vectors.begin(),
                   {{"stock device_vector", stock_device_vector_step}, tuned_stock(stock_device_vector_step)});
#ifdef BENCH_HAS_RMM
    vectors.push_back({"RMM device_uvector", rmm_vector_step});
#endif
    std::deque<lane> one = make_lanes(1, common_size);
    constexpr std::chrono::seconds long_enough{3}; // The best of them lie within a percent.
    measure({"step", step_loop, "vector", vectors, long_enough}, one);
    measure({"queue", queue_loop, "vector", vectors, long_enough}, one);

    std::vector<contender> particles =
      on_each_release([](const release& code) { return std::vector<contender>{{"ours", code.particles}}; });
    particles.insert(particles.begin(), {{"stock", stock_particle_step}, tuned_stock(stock_particle_step)});
    std::deque<lane> four = make_lanes(4, common_size);
    measure({"step, 4 streams", step_loop, "particles", particles}, four);
  }

  void scan_and_sort(const char* loop_name, loop_type* loop, std::deque<lane>& lanes) const
  {
    measure({loop_name, loop, "scan", calling(algorithm::scan)}, lanes);
    measure({loop_name, loop, "sort_by_key", calling(algorithm::sort_by_key)}, lanes);
  }

  [[nodiscard]] std::vector<contender> calling(algorithm what) const
  {
    std::vector<contender> contenders = on_each_release([&](const release& code) {
      std::vector<contender> ours{{"ours", [what, call = code.nosync](lane& on) { call(what, on); }}};
      if (with_peers_)
      {
        ours.push_back({"ours, attached", [what, call = code.attached](lane& on) { call(what, on); }});
      }
      return ours;
    });
    if (with_peers_)
    {
      contenders.push_back({"stock par", [what](lane& on) { call_stock_par(what, on); }});
      contenders.push_back({"stock par_nosync", [what](lane& on) { call_stock_nosync(what, on); }});
      contenders.push_back(tuned_stock(contenders.back().call));
    }
    for (const auto& [name, from] : storages_)
    {
      contenders.push_back({name, [what, from = from.get()](lane& on) { call_stock_nosync(what, on, *from); }});
    }
    return contenders;
  }

  void allocation_alone(std::deque<lane>& lanes) const
  {
    const auto allocate_and_free = [](storage& from) {
      return [&from](lane& on) { from.deallocate(on, from.allocate(on, on.size), on.size); };
    };
    std::vector<std::unique_ptr<storage>> owned;
    const auto keep = [&](std::unique_ptr<storage> made) -> storage& { return *owned.emplace_back(std::move(made)); };
    std::vector<contender> contenders = on_each_release([&](const release& code) {
      return std::vector<contender>{
        {"ours", allocate_and_free(keep(code.make_pool()))},
        {"ours, cache off", allocate_and_free(keep(code.new_pool(false)))},
        {"our workspace", allocate_and_free(keep(code.make_workspace(lanes.front().size)))}};
    });
    if (with_peers_)
    {
      contenders.push_back(tuned_stock(allocate_and_free(keep(make_malloc_async()))));
    }
    for (const auto& [name, from] : storages_)
    {
      contenders.push_back({name, allocate_and_free(*from)});
    }
    measure({"host", host_loop, "allocate and free", contenders}, lanes);
  }

  bool with_peers_;
  std::map<std::string, std::unique_ptr<storage>> storages_;
};

} // namespace
} // namespace bench

int main(int count, char** arguments)
{
  return bench::run_program(
    "benchmark", [&] { bench::suite{bench::read_our_state().uses_driver_pool}.run(count > 1 ? arguments[1] : ""); });
}
