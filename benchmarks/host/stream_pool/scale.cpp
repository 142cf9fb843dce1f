// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "scale.h"

#include "host/release.h"

#include <algorithm>
#include <random>

namespace bench
{
namespace
{

constexpr std::size_t replacements    = 10000; // In a sample: enough that a few blocks stay in the processor's cache.
constexpr std::size_t calls_in_a_life = 1000;

// As many blocks as the lane has keys, of 512 bytes to 64 KiB, with each doubling as likely as another.
class population
{
public:
  population(std::unique_ptr<storage> from, const lane& on)
      : from_(std::move(from))
      , on_(on)
      , blocks_(on.size)
  {
    fill();
    replace(10 * replacements);
  }

  ~population()
  {
    empty();
  }

  population(const population&)            = delete;
  population& operator=(const population&) = delete;

  void replace(std::size_t count)
  {
    for (; count > 0; --count)
    {
      block& oldest = blocks_[next_];
      next_         = next_ + 1 < blocks_.size() ? next_ + 1 : 0;
      from_->deallocate(on_, oldest.address, oldest.bytes);
      oldest = allocate();
    }
  }

  // Shuffled, so that blocks are freed in a random order while the list is read in turn.
  void fill()
  {
    std::generate(blocks_.begin(), blocks_.end(), [&] { return allocate(); });
    std::shuffle(blocks_.begin(), blocks_.end(), random_);
  }

  void empty()
  {
    std::for_each(blocks_.begin(), blocks_.end(),
                  [&](const block& each) { from_->deallocate(on_, each.address, each.bytes); });
  }

private:
  struct block
  {
    void* address;
    std::size_t bytes;
  };

  block allocate()
  {
    const std::size_t drawn = random_();
    const std::size_t least = std::size_t{512} << (drawn % 7);
    const std::size_t bytes = least + ((drawn / 7) & (least - 1));
    return {from_->allocate(on_, bytes), bytes};
  }

  std::unique_ptr<storage> from_;
  const lane& on_;
  std::vector<block> blocks_;
  std::size_t next_ = 0;
  std::minstd_rand random_{std::random_device{}()};
};

template <std::size_t Parts>
double per(const call_type& call, std::deque<lane>& lanes)
{
  return lone_turn_loop(call, lanes) / Parts;
}

double per_key(const call_type& call, std::deque<lane>& lanes)
{
  return lone_turn_loop(call, lanes) / static_cast<double>(lanes.front().size);
}

// Puts a new stream in the lane for as long as it takes to make its calls.
void live_briefly(storage& from, lane& on)
{
  cudaStream_t lasting = on.stream;
  check(cudaStreamCreateWithFlags(&on.stream, cudaStreamNonBlocking));
  for (std::size_t call = 0; call < calls_in_a_life; ++call)
  {
    from.deallocate(on, from.allocate(on, on.size), on.size);
  }
  on.wait();
  check(cudaStreamDestroy(std::exchange(on.stream, lasting)));
}

} // namespace

void measure_many_blocks()
{
  for (const std::size_t count : {std::size_t{1000}, std::size_t{300000}})
  {
    std::deque<lane> lanes;
    std::deque<population> populations;
    lanes.emplace_back(count);
    const auto populate = [&](const char* name, std::unique_ptr<storage> from) {
      population& made = populations.emplace_back(std::move(from), lanes.front());
      return contender{name, [&made](lane& /*on*/) { made.replace(replacements); }};
    };
    std::vector<contender> contenders =
      on_each_release([&](const release& code) { return std::vector{populate("ours", code.new_pool(true))}; });
    contenders.push_back(populate("driver pool", make_driver_pool()));
    contenders.push_back(populate("CUB cache", make_cub_cache()));
    measure({"scale", per<replacements>, "replace a block", contenders}, lanes);

    for (std::size_t index = 0; index < contenders.size(); ++index)
    {
      contenders[index].call = [&all = populations[index]](lane& /*on*/) {
        all.empty();
        all.fill();
      };
    }
    measure({"scale", per_key, "replace all blocks", contenders, std::chrono::milliseconds{200}, 1}, lanes);
  }
}

void measure_passing_streams()
{
  for (const std::size_t bytes : {std::size_t{1024}, std::size_t{65536}})
  {
    std::deque<lane> lanes;
    lanes.emplace_back(bytes);
    std::vector<std::shared_ptr<storage>> pools;
    const auto on_each_pool = [&](int earlier_streams) {
      pools.clear();
      return on_each_release([&](const release& code) {
        const std::shared_ptr<storage> pool = pools.emplace_back(code.new_pool(true));
        for (int made = 0; made < earlier_streams; ++made)
        {
          live_briefly(*pool, lanes.front());
        }
        return std::vector<contender>{{"ours", [pool](lane& on) { live_briefly(*pool, on); }}};
      });
    };
    constexpr std::chrono::milliseconds no_longer{0}; // Than the rounds take, or the first streams would be many.
    measure({"scale", per<calls_in_a_life>, "the first streams", on_each_pool(0), no_longer, 51}, lanes);

    std::vector<contender> later = on_each_pool(10000);
    measure({"scale", per<calls_in_a_life>, "the 10,000th stream", later, no_longer, 51}, lanes);

    for (std::size_t index = 0; index < later.size(); ++index)
    {
      later[index].call = [&pool = *pools[index]](lane& on) {
        pool.deallocate(on, pool.allocate(on, on.size), on.size);
      };
    }
    measure({"scale", host_loop, "a lasting stream", later, std::chrono::milliseconds{200}}, lanes);
  }
}

} // namespace bench
