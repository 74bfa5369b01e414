#include "model/batch_attention.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

namespace nextword {
namespace {

// This many tasks go through the chunks side by side, so that one brings a chunk into the cache for all, as
// in FlashAttention (Dao et al., 2022). They lie on a thread's stack.
constexpr int kTasksTogether = 16;

constexpr int DivideUp(int a, int b) { return (a + b - 1) / b; }

// A KV head's queries go in even groups of at most kMaxQueries.
int GroupsPerKvHead(const ModelConfig& config) {
  return DivideUp(config.heads / config.kv_heads, kMaxQueries);
}

void Softmax(std::span<float> scores) {
  const float peak = std::ranges::max(scores);
  double total = 0;
  for (float& score : scores) {
    score = Exp(Splat(score - peak))[0];
    total += score;
  }
  for (float& score : scores) score = static_cast<float>(score / total);
}

// One group of one row's queries. Tasks that read the same keys have neighbouring numbers.
class Task {
 public:
  Task() = default;
  Task(const BatchAttention& batch, int number) : batch_(&batch) {
    const ModelConfig& config = batch.config;
    const int row_count = static_cast<int>(batch.rows.size());
    const int groups = GroupsPerKvHead(config);
    const int group = number % groups;
    const int queries = config.heads / config.kv_heads;
    row_ = number / groups % row_count;
    kv_head_ = number / groups / row_count;
    first_query_ = (kv_head_ * queries) + (group * queries / groups);
    query_count_ = ((group + 1) * queries / groups) - (group * queries / groups);
    end_ = batch.rows[row_].position + 1;
    begin_ = config.windowed[batch.layer] ? std::max(0, end_ - config.window) : 0;
  }

  void PrepareQueries(AttentionQueries& queries) const {
    const ModelConfig& config = batch_->config;
    queries.values = batch_->queries[row_] + (first_query_ * config.head_size);
    queries.count = query_count_;
    queries.head_size = config.head_size;
    queries.scale = config.attention_scale;
    batch_->blocks.format().prepare(queries);
  }

  int chunk_count() const { return DivideUp(end_, kChunkPositions) - (begin_ / kChunkPositions); }

  // The first position of a chunk's first block.
  int StartOf(int index) const {
    return std::max(((begin_ / kChunkPositions) + index) * kChunkPositions,
                    begin_ / kBlockPositions * kBlockPositions);
  }

  AttentionChunk Chunk(int index) const {
    const int start = StartOf(index);
    const int chunk_start = start / kChunkPositions * kChunkPositions;
    AttentionChunk chunk = {
        .blocks = {},
        .begin = std::max(begin_ - start, 0),
        .end = std::min(end_, chunk_start + kChunkPositions) - start,
    };
    const Sequence& sequence = *batch_->rows[row_].sequence;
    for (int i = 0; i < chunk.block_count(); ++i) {
      uint8_t* part = batch_->layout.PartOf(sequence, start + (i * kBlockPositions), batch_->layer);
      chunk.blocks[i] = batch_->blocks.Block(part, kv_head_);
    }
    return chunk;
  }

  // `fetched` is the first block of the chunk that this thread read last.
  void AttendToChunk(const AttentionQueries& queries, int index, const void*& fetched,
                     PartialAttention& out) const {
    const KvFormat& format = batch_->blocks.format();
    const AttentionChunk chunk = Chunk(index);
    if (std::exchange(fetched, chunk.blocks[0]) != chunk.blocks[0])
      chunk.Fetch(format.block_bytes(queries.head_size));
    out.peak = out.total = F32x4{};
    format.attend(queries, chunk, out);
  }

  void Show(LayerObserver& observer) const {
    std::vector<float> weights(end_);
    std::array<float, size_t{kMaxQueries} * kChunkPositions> scores;
    AttentionQueries queries;
    PrepareQueries(queries);
    for (int query = 0; query < query_count_; ++query) {
      for (int index = 0; index < chunk_count(); ++index) {
        const AttentionChunk chunk = Chunk(index);
        batch_->blocks.format().score(queries, chunk, scores.data());
        const float* row = &scores[query * kChunkPositions];
        std::copy(row + chunk.begin, row + chunk.end, &weights[StartOf(index) + chunk.begin]);
      }
      Softmax(std::span(weights).subspan(begin_));
      observer.OnAttention(batch_->layer, first_query_ + query, weights);
    }
  }

  void Fold(PartialAttention& so_far, const PartialAttention& next) const {
    so_far.Fold(next, query_count_, batch_->config.head_size);
  }

  void Finish(const PartialAttention& all) const {
    const ModelConfig& config = batch_->config;
    float* out = batch_->out[row_] + (first_query_ * config.head_size);
    all.Finish(query_count_, config.head_size, out);
  }

 private:
  const BatchAttention* batch_;
  int row_;
  int kv_head_;
  int first_query_;
  int query_count_;
  int begin_;
  int end_;
};

void RunTogether(const BatchAttention& batch, int first, int count) {
  std::array<Task, kTasksTogether> tasks;
  std::array<AttentionQueries, kTasksTogether> queries;
  std::array<PartialAttention, kTasksTogether> so_far;
  PartialAttention next;
  int chunks = 0;
  for (int i = 0; i < count; ++i) {
    tasks[i] = Task(batch, first + i);
    tasks[i].PrepareQueries(queries[i]);
    chunks = std::max(chunks, tasks[i].chunk_count());
  }
  const void* fetched = nullptr;
  for (int chunk = 0; chunk < chunks; ++chunk) {
    for (int i = 0; i < count; ++i) {
      const Task& task = tasks[i];
      if (chunk >= task.chunk_count()) continue;
      task.AttendToChunk(queries[i], chunk, fetched, chunk == 0 ? so_far[i] : next);
      if (chunk > 0) task.Fold(so_far[i], next);
      if (chunk + 1 == task.chunk_count()) task.Finish(so_far[i]);
    }
  }
}

void ShareTasks(const BatchAttention& batch, int tasks, ThreadPool& pool) {
  pool.ParallelFor(
      tasks,
      [&](int begin, int end, int /*thread*/) {
        for (int first = begin; first < end; first += kTasksTogether)
          RunTogether(batch, first, std::min(kTasksTogether, end - first));
      },
      batch.rows.size() == 1 ? ThreadPool::Cost::kEven : ThreadPool::Cost::kUneven);
}

// `partials` is [chunks][tasks]. In that order, a row's tasks read memory that lies side by side.
void ShareChunks(const BatchAttention& batch, int tasks, int chunks, ThreadPool& pool,
                 PartialAttention* partials) {
  pool.ParallelFor(chunks * tasks, [&](int begin, int end, int /*thread*/) {
    AttentionQueries queries;
    const void* fetched = nullptr;
    for (int i = begin; i < end; ++i) {
      const Task task(batch, i % tasks);
      if (i / tasks >= task.chunk_count()) continue;
      task.PrepareQueries(queries);
      task.AttendToChunk(queries, i / tasks, fetched, partials[i]);
    }
  });
  for (int number = 0; number < tasks; ++number) {
    const Task task(batch, number);
    PartialAttention& all = partials[number];
    for (int chunk = 1; chunk < task.chunk_count(); ++chunk)
      task.Fold(all, partials[(chunk * tasks) + number]);
    task.Finish(all);
  }
}

}  // namespace

void BatchAttention::Show(LayerObserver& observer) const {
  for (int number = 0; number < config.kv_heads * GroupsPerKvHead(config); ++number)
    Task(*this, number).Show(observer);
}

void BatchAttention::Run(ThreadPool& pool, std::span<PartialAttention> scratch) const {
  const int row_count = static_cast<int>(rows.size());
  const int tasks = row_count * config.kv_heads * GroupsPerKvHead(config);
  int chunks = 0;
  if (row_count <= pool.size()) {
    for (int number = 0; number < tasks; ++number)
      chunks = std::max(chunks, Task(*this, number).chunk_count());
  }
  if (chunks > 1 && chunks <= std::ssize(scratch) / tasks) {
    ShareChunks(*this, tasks, chunks, pool, scratch.data());
  } else {
    ShareTasks(*this, tasks, pool);
  }
}

}  // namespace nextword
