// A matrix of weights, rearranged without loss into the tiles that the kernels read (src/kernels/README.md).
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/aligned_buffer.h"
#include "base/status.h"
#include "base/thread_pool.h"
#include "kernels/formats.h"
#include "kernels/tiles/tile.h"
#include "kernels/weight_type.h"

namespace nextword {

// Each row holds the weights of one output, so `columns` is the length of the input.
class Matrix {
 public:
  // Matrices that are multiplied by one input, together.
  using Group = std::vector<Matrix*>;

  // A matrix that cannot take rows until Allocate gives it memory. `columns` must be a whole number of the
  // type's blocks.
  static absl::StatusOr<Matrix> Describe(WeightType type, int rows, int columns);

  // Gives one buffer to those of the matrices that await memory. It is laid out so that when `threads`
  // threads multiply the groups in turn, each reads on from where it stopped, unless a group mixes types. In
  // a group of two like matrices, the tiles alternate, which is how Matmul reads them when it is given a
  // finish.
  static absl::Status Allocate(const std::vector<Group>& groups, int threads);

  // A matrix with a buffer to itself.
  static absl::StatusOr<Matrix> Create(WeightType type, int rows, int columns);

  Matrix() = default;
  Matrix(Matrix&&) = default;
  Matrix& operator=(Matrix&&) = default;

  // Has a Q8_0 matrix that awaits memory keep a coarse plane of its weights, and the rest in fine(). Matmul
  // then takes its products for logits, and reads the rest only for those that matter. Others stay as they
  // are. Returns the growth of bytes().
  uint64_t SplitIntoPlanes();
  const Matrix* fine() const { return fine_.get(); }

  // Takes whole rows, as a GGUF file stores them, at any alignment. Refuses NaN and infinite weights.
  absl::Status SetRows(int first_row, std::span<const uint8_t> bytes, ThreadPool* pool = nullptr);

  // Notes that this is the last matrix of its buffer to be multiplied, and that the buffer of `next` follows.
  void Precede(const Matrix& next) { next_buffer_ = next.buffer_; }

  // Writes the `columns` weights of a row.
  void ReadRow(int row, float* out) const;

  WeightType type() const { return format_->type; }
  int rows() const { return rows_; }
  int columns() const { return columns_; }
  uint64_t bytes() const { return plane_bytes() + (fine_ ? fine_->plane_bytes() : 0); }

  // For the kernels. The last tile may have rows beyond rows(), whose products mean nothing.
  const TileLayout& layout() const { return *format_->layout; }
  int tile_count() const { return CeilDiv(rows_, kTileRows); }
  int blocks() const { return blocks_; }
  Tile tile(int index) const { return {tiles_[index], quad_stride_, blocks_}; }

  // What `thread` reads after that tile, as far as that is known.
  Streams After(int index, int thread) const;

 private:
  struct Buffer {
    AlignedBuffer<uint8_t> bytes;  // Its quarter q holds quad q of every tile.
    std::vector<const uint8_t*>
        parts;  // Where each thread's part of the first quarter starts, and the last one ends.

    size_t quarter() const { return bytes.size() / kTileQuads; }
  };

  WeightFault SetRow(int row, const uint8_t* source);
  bool awaits_memory() const { return rows_ > 0 && !buffer_; }
  // Of one quad.
  size_t units_bytes() const { return static_cast<size_t>(columns_ / kUnitColumns) * layout().unit_bytes; }
  uint64_t blocks_bytes() const { return static_cast<uint64_t>(blocks_) * layout().block_bytes; }
  uint64_t plane_bytes() const {
    return uint64_t{kTileQuads} * tile_count() * (units_bytes() + blocks_bytes());
  }

  const WeightFormat* format_ = &EmptyFormat();
  int rows_ = 0;
  int columns_ = 0;
  int blocks_ = 0;
  std::shared_ptr<Buffer> buffer_;
  std::shared_ptr<const Buffer> next_buffer_;
  size_t quad_stride_ = 0;
  std::vector<uint8_t*> tiles_;
  std::unique_ptr<Matrix> fine_;
};

}  // namespace nextword
