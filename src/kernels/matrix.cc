#include "kernels/matrix.h"

#include <algorithm>
#include <array>
#include <atomic>

namespace nextword {

absl::StatusOr<Matrix> Matrix::Describe(WeightType type, int rows, int columns) {
  const WeightFormat& format = FormatOf(type);
  if (rows <= 0 || columns <= 0) return BadModel("A matrix cannot be ", rows, " by ", columns, ".");
  if (columns % format.block_values != 0) {
    return BadModel("A row of type ", format.name, " must have a multiple of ", format.block_values,
                    " weights, not ", columns, ".");
  }
  Matrix matrix;
  matrix.format_ = &format;
  matrix.rows_ = rows;
  matrix.columns_ = columns;
  matrix.blocks_ = CeilDiv(columns, format.layout->block_columns);
  return matrix;
}

absl::Status Matrix::Allocate(const std::vector<Group>& groups, int threads) {
  uint64_t bytes = 0;
  for (const Group& group : groups) {
    for (Matrix* matrix : group) {
      if (!matrix->awaits_memory()) continue;
      if (matrix->fine_) RETURN_IF_ERROR(Allocate({{matrix->fine_.get()}}, 1));
      bytes += matrix->plane_bytes();
      matrix->tiles_.reserve(matrix->tile_count());
    }
  }
  if (bytes == 0) return absl::OkStatus();
  const auto buffer = std::make_shared<Buffer>();
  ASSIGN_OR_RETURN(buffer->bytes, AlignedBuffer<uint8_t>::CreateUnset(bytes));

  uint8_t* next = buffer->bytes.data();
  buffer->parts.resize(threads + 1, next + (bytes / kTileQuads));
  for (int thread = 0; thread < threads; ++thread) {
    buffer->parts[thread] = next;
    for (const Group& group : groups) {
      int tiles = 0;
      for (const Matrix* matrix : group) tiles += matrix->awaits_memory() ? matrix->tile_count() : 0;
      const Matrix& first = **group.begin();
      const bool alternate = group.size() == 2 && tiles == 2 * first.tile_count() &&
                             &first.layout() == &group.begin()[1]->layout() && first.awaits_memory();
      const int abreast = alternate ? 2 : 1;
      int share =
          ShareStart(tiles / abreast, thread + 1, threads) - ShareStart(tiles / abreast, thread, threads);
      for (auto lead = group.begin(); lead != group.end(); lead += abreast) {
        for (; share > 0 && std::ssize((*lead)->tiles_) < (*lead)->tile_count(); --share) {
          for (Matrix* matrix : std::span(lead, abreast)) {
            next += matrix->units_bytes();
            matrix->tiles_.push_back(next);
            next += matrix->blocks_bytes();
          }
        }
      }
    }
  }
  for (const Group& group : groups) {
    for (Matrix* matrix : group) {
      if (!matrix->awaits_memory()) continue;
      matrix->buffer_ = buffer;
      matrix->quad_stride_ = buffer->quarter();
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Matrix> Matrix::Create(WeightType type, int rows, int columns) {
  ASSIGN_OR_RETURN(Matrix matrix, Describe(type, rows, columns));
  RETURN_IF_ERROR(Allocate({{&matrix}}, 1));
  return matrix;
}

uint64_t Matrix::SplitIntoPlanes() {
  if (!awaits_memory() || format_ != &FormatOf(WeightType::kQ8_0)) return 0;
  const uint64_t whole_bytes = bytes();
  format_ = &CoarsePlane();
  fine_ = std::make_unique<Matrix>();
  fine_->format_ = &FinePlane();
  fine_->rows_ = rows_;
  fine_->columns_ = columns_;
  fine_->blocks_ = blocks_;
  return bytes() - whole_bytes;
}

absl::Status Matrix::SetRows(int first_row, std::span<const uint8_t> bytes, ThreadPool* pool) {
  const auto row_bytes = static_cast<size_t>(FileBytes(type(), columns_));
  if (first_row < 0 || first_row >= rows_ || bytes.size() % row_bytes != 0 ||
      bytes.size() / row_bytes > static_cast<size_t>(rows_ - first_row)) {
    return InvalidArgument("The data is not a run of whole rows of the matrix.");
  }
  const auto count = static_cast<int>(bytes.size() / row_bytes);
  const auto set = [&](int i) { return SetRow(first_row + i, &bytes[i * row_bytes]); };
  constexpr size_t kMinBytesToShare = 1 << 17;  // Fewer are set before a thread has woken.
  if (pool != nullptr && bytes.size() >= kMinBytesToShare) {
    std::atomic<bool> sound = true;
    pool->ParallelFor(count, [&](int begin, int end, int /*thread*/) {
      for (int i = begin; i < end; ++i) {
        if (set(i) != WeightFault::kNone) sound = false;
      }
    });
    if (sound) return absl::OkStatus();
  }
  // Going in order also finds the first of several faults.
  for (int i = 0; i < count; ++i) {
    switch (set(i)) {
      case WeightFault::kNone:
        break;
      case WeightFault::kNotFinite:
        return BadModel("Row ", first_row + i, " has a weight that is NaN or infinite.");
      case WeightFault::kScaleTooLarge:
        return BadModel("Row ", first_row + i, " has a block whose scale is ", fine_ ? 16 : 256,
                        " or more, far beyond any trained model's.");
    }
  }
  return absl::OkStatus();
}

WeightFault Matrix::SetRow(int row, const uint8_t* source) {
  uint8_t* quad = tiles_[row / kTileRows] + (row % kTileRows / kQuadRows * quad_stride_);
  const WeightFault fault = format_->set_row(source, columns_, row % kQuadRows, quad);
  return fine_ && fault == WeightFault::kNone ? fine_->SetRow(row, source) : fault;
}

Streams Matrix::After(int index, int thread) const {
  static_assert(Streams::kCount == kTileQuads);
  const Buffer& buffer = next_buffer_ ? *next_buffer_ : *buffer_;
  if (thread + 1 >= std::ssize(buffer.parts)) return {};
  const uint8_t* begin = buffer.parts[thread];
  const uint8_t* end = buffer.parts[thread + 1];
  const uint8_t* next = next_buffer_ ? begin : tiles_[index] + blocks_bytes();
  if (next < begin || next >= end) return {};
  return {next, buffer.quarter(), static_cast<size_t>(end - next)};
}

void Matrix::ReadRow(int row, float* out) const {
  const int width = layout().block_columns;
  std::array<TileColumn, kMaxBlockColumns> expanded;
  for (const Matrix* plane : {this, fine()}) {
    for (int block = 0; plane != nullptr && block < blocks_; ++block) {
      plane->layout().expand(plane->tile(row / kTileRows), block, expanded.data());
      for (int i = 0, column = block * width; i < width && column < columns_; ++i, ++column) {
        const float weight = expanded[i][row % kTileRows / kQuadRows][row % kQuadRows];
        out[column] = plane == this ? weight : out[column] + weight;
      }
    }
  }
}

}  // namespace nextword
