#include "gguf/reader.h"

#include <fstream>
#include <iterator>
#include <limits>
#include <numeric>
#include <random>
#include <string>

#include "gguf/limits.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "support/gguf_contents.h"
#include "support/gguf_writer.h"

namespace nextword {
namespace {

using std::string_literals::operator""s;
using testing::ElementsAre;
using testing::HasSubstr;
using Bytes = std::vector<uint8_t>;

// Hand-written fields, for files that no writer would make.
std::string U32(uint32_t number) { return {reinterpret_cast<const char*>(&number), sizeof number}; }
std::string U64(uint64_t number) { return {reinterpret_cast<const char*>(&number), sizeof number}; }
std::string Text(const std::string& text) { return U64(text.size()) + text; }
std::string Type(ValueType type) { return U32(static_cast<uint32_t>(type)); }
std::string Preamble(uint64_t tensors, uint64_t keys) { return "GGUF" + U32(3) + U64(tensors) + U64(keys); }
std::string OneKey(ValueType type) { return Preamble(0, 1) + Text("key") + Type(type); }

std::string Tensor(const std::string& name, uint64_t columns, uint64_t rows, uint64_t offset,
                   uint32_t type = 0) {
  return Text(name) + U32(2) + U64(columns) + U64(rows) + U32(type) + U64(offset);
}

GgufContents Read(const std::string& file, GgufOptions options = {}) {
  return {Bytes(file.begin(), file.end()), 5, options};
}

std::string ErrorOf(const std::string& file, GgufOptions options = {}) {
  return std::string(Read(file, options).status.message());
}

Bytes SmallFile() {
  GgufWriter writer;
  writer.Set("count", 7);
  writer.Set("name", "tiny"s);
  writer.Set("words", std::vector{"one"s, ""s, "three"s});
  writer.Set("scores", std::vector{0.5F, -1.0F});
  Bytes data(102);
  std::iota(data.begin(), data.end(), 1);
  writer.AddTensor("quantized", WeightType::kQ8_0, {32, 3}, data);
  data.resize(60);
  writer.AddTensor("floats", WeightType::kF32, {5, 1, 3}, data);
  return writer.File();
}

// The expected values are those that the `gguf` Python package shows for this file.
TEST(GgufReader, ReadsAFileFromThePythonWriter) {
  std::ifstream stream(NEXTWORD_FIXTURES "/models/llama/model-f32.gguf", std::ios::binary);
  const Bytes file(std::istreambuf_iterator<char>(stream), {});
  const GgufContents contents(file, 1000, {.file_size = file.size()});
  ASSERT_EQ(contents.status.message(), "");
  const Metadata& metadata = contents.header.metadata;
  EXPECT_EQ(*metadata.String("general.architecture"), "llama");
  EXPECT_EQ(*metadata.Int("llama.block_count"), 2);
  EXPECT_EQ(*metadata.Float("llama.rope.freq_base"), 100000.0F);
  EXPECT_FALSE(*metadata.Bool("tokenizer.ggml.add_bos_token"));
  EXPECT_EQ((*metadata.Strings("tokenizer.ggml.tokens"))->size(), 389U);
  ASSERT_EQ(contents.header.tensors.size(), 20U);
  EXPECT_EQ(contents.header.tensors[0].name, "token_embd.weight");
  EXPECT_THAT(contents.header.tensors[0].shape, ElementsAre(64, 389, 1, 1));
  EXPECT_EQ(contents.header.tensors.back().offset + contents.header.tensors.back().bytes, file.size());
  EXPECT_TRUE(contents.Matches(file));
}

TEST(GgufReader, GivesTheSameForEveryChunkSize) {
  const Bytes file = SmallFile();
  for (size_t chunk_size = 1; chunk_size <= file.size(); ++chunk_size) {
    const GgufContents contents(file, chunk_size);
    ASSERT_TRUE(contents.status.ok() && contents.data.size() == 2 && contents.Matches(file)) << chunk_size;
    EXPECT_EQ((**contents.header.metadata.Strings("words"))[2], "three");
    EXPECT_THAT(*contents.header.metadata.Floats("scores"), ElementsAre(0.5F, -1.0F));
  }
}

TEST(GgufReader, ReportsAFileCutOffAnywhere) {
  const Bytes file = SmallFile();
  for (size_t size = 1; size < file.size(); ++size) {
    const auto start = std::span(file).first(size);
    EXPECT_THAT(GgufContents(start, 7).status.message(), HasSubstr("cut off")) << size;
    const GgufContents sized(start, 7, {.file_size = size});
    EXPECT_THAT(sized.status.message(), HasSubstr("cut off")) << size;
    EXPECT_TRUE(sized.data.empty()) << "A known size lets the header be refused.";
  }
}

TEST(GgufReader, ReadsVersion2AndTensorsInAnyOrder) {
  std::string file = Preamble(2, 0) + Tensor("second", 1, 1, 64) + Tensor("first", 1, 1, 0);
  file[4] = 2;
  file.resize(128 + 64, 'a');
  const GgufContents contents = Read(file + "wxyz");
  ASSERT_EQ(contents.status.message(), "");
  EXPECT_EQ(contents.header.tensors[1].name, "second");
  EXPECT_THAT(contents.data[1], ElementsAre('w', 'x', 'y', 'z'));
}

TEST(GgufReader, HonoursTheAlignment) {
  std::string file = Preamble(1, 1) + Text("general.alignment") + Type(ValueType::kUint32) + U32(256);
  file += Tensor("a", 1, 1, 0);
  file.resize(260);
  EXPECT_EQ(Read(file).header.tensors.at(0).offset, 256U);
}

TEST(GgufReader, CanStopBeforeTensorsOfAnUnsupportedType) {
  const std::string file =
      Preamble(1, 1) + Text("key") + Type(ValueType::kBool) + "\1" + Tensor("a", 256, 1, 0, 21);
  EXPECT_EQ(Read(file).status.code(), absl::StatusCode::kUnimplemented);
  EXPECT_THAT(ErrorOf(file), HasSubstr("IQ3_S"));
  EXPECT_TRUE(*Read(file, {.metadata_only = true}).header.metadata.Bool("key"));
}

TEST(GgufReader, SkipsNestedArrays) {
  const std::string strings = Type(ValueType::kString) + U64(1) + Text("x");
  const std::string nested = Text("nested") + Type(ValueType::kArray) + Type(ValueType::kArray) + U64(2) +
                             strings + Type(ValueType::kInt32) + U64(0);
  const GgufContents contents =
      Read(Preamble(0, 2) + nested + Text("after") + Type(ValueType::kInt8) + "\xFF");
  EXPECT_EQ(*contents.header.metadata.Int("after"), -1);
  EXPECT_FALSE(contents.header.metadata.Strings("nested").ok());
}

TEST(GgufReader, SaysWhatAnotherFileIs) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "is empty"},
      {"\xEF\xBB\xBF\n<!DOCTYPE html><html lang=\"en\">", "an HTML page"},
      {"<html>", "an HTML page"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
      {"tjgg" + U32(3) + U64(0) + U64(0), "old GGML"},
      {"lmgg", "old GGML"},
      {U64('<') + R"({"__metadata__":{"format":"pt"}})", "safetensors file. Load"},
      {"PK\3\4 and so on", "zip archive"},
      {"\x1F\x8B\x08", "gzip"},
      {R"({"error":"Invalid username or password."})", "JSON"},
      {"Entry not found", "unknown kind"},
      {"GGUF" + U32(3 << 24) + U64(0) + U64(0), "big-endian"},
      {"GGUF" + U32(1) + U64(0) + U64(0), "version 1"},
  };
  for (const auto& [file, message] : cases) EXPECT_THAT(ErrorOf(file), HasSubstr(message));
}

TEST(GgufReader, RefusesContradictionsAndHugeCounts) {
  constexpr uint64_t kHuge = std::numeric_limits<uint64_t>::max();
  const std::string flag = Text("key") + Type(ValueType::kBool) + "\1";
  std::string deep = OneKey(ValueType::kArray);
  for (uint64_t level = 0; level <= kMaxArrayDepth; ++level) deep += Type(ValueType::kArray) + U64(1);
  const std::pair<std::string, const char*> cases[] = {
      {Preamble(kHuge, 0), "tensors, and the limit"},
      {Preamble(0, kMaxKeys + 1), "keys, and the limit"},
      {Preamble(0, 1) + U64(kHuge), "bytes in a key"},
      {Preamble(0, 2) + flag + flag, "\"key\" twice"},
      {Preamble(0, 1) + Text("key") + U32(13), "unknown value type 13"},
      {OneKey(ValueType::kString) + U64(kHuge), "header passes the limit"},
      {OneKey(ValueType::kArray) + Type(ValueType::kInt64) + U64(uint64_t{1} << 61), "elements in an array"},
      {deep, "nested arrays"},
      {Preamble(1, 0) + Text("a") + U32(5), "dimensions"},
      {Preamble(1, 0) + Tensor("a", 0, 1, 0), "impossible shape"},
      {Preamble(1, 0) + Tensor("a", 4, uint64_t{1} << 62, 0), "impossible shape"},
      {Preamble(1, 0) + Tensor("a", 33, 1, 0, 8), "blocks"},
      {Preamble(1, 0) + Tensor("a", 1, 1, kHuge - 31), "impossible offset"},
      {Preamble(1, 0) + Tensor("a", 1, 1, 4), "not aligned"},
      {Preamble(2, 0) + Tensor("a", 9, 1, 0) + Tensor("b", 1, 1, 32), "overlaps"},
      {Preamble(2, 0) + Tensor("a", 1, 1, 0) + Tensor("a", 1, 1, 32), "listed twice"},
      {Preamble(1, 1) + Text("general.alignment") + Type(ValueType::kUint32) + U32(0) + Tensor("a", 1, 1, 0),
       "alignment is 0"},
  };
  for (const auto& [file, message] : cases) {
    EXPECT_THAT(ErrorOf(file), HasSubstr(message));
    EXPECT_EQ(Read(file).status.code(), absl::StatusCode::kDataLoss) << message;
  }
}

TEST(GgufReader, KeepsReturningTheSinksError) {
  struct Refusing : GgufSink {
    absl::Status OnHeader(const GgufHeader& /*header*/) override { return Unsupported("No."); }
  } sink;
  GgufReader reader(sink);
  EXPECT_EQ(reader.Feed(SmallFile()).message(), "No.");
  EXPECT_EQ(reader.Feed(SmallFile()).message(), "No.");
  EXPECT_EQ(reader.Finish().message(), "No.");
  EXPECT_FALSE(reader.done());
}

TEST(GgufReader, SurvivesMutations) {
  const Bytes original = SmallFile();
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    Bytes file = original;
    for (uint32_t edits = 1 + random() % 3; edits > 0; --edits) {
      const uint8_t values[] = {0, 1, 9, 0x80, 0xFF, static_cast<uint8_t>(random())};
      file[random() % 280] = values[random() % std::size(values)];
    }
    const GgufContents whole(file, file.size());
    const GgufContents chunked(file, 1 + random() % 40);
    ASSERT_EQ(whole.status, chunked.status) << round;
    if (!whole.status.ok()) continue;
    ++accepted;
    ASSERT_TRUE(chunked.Matches(file)) << round;
  }
  EXPECT_GT(accepted, 500);
  EXPECT_LT(accepted, 4500);
}

TEST(Metadata, NamesTheKeyOfAMissingOrMistypedValue) {
  const GgufContents contents(SmallFile(), 64);
  const Metadata& metadata = contents.header.metadata;
  EXPECT_THAT(metadata.Int("absent").status().message(), HasSubstr("lacks \"absent\""));
  EXPECT_EQ(*metadata.Int("absent", 3), 3);
  EXPECT_THAT(metadata.Int("name", 3).status().message(), HasSubstr("\"name\" is not an integer"));
  EXPECT_THAT(metadata.Float("scores").status().message(), HasSubstr("not a number"));
  EXPECT_THAT(metadata.String("words").status().message(), HasSubstr("not a string"));
  EXPECT_THAT(metadata.Ints("scores").status().message(), HasSubstr("not an array of 32-bit integers"));
  EXPECT_EQ(*metadata.Float("count"), 7.0F);
}

TEST(Metadata, NeverWrapsOrYieldsNaN) {
  const auto metadata_of = [](const std::string& file) { return Read(file).header.metadata; };
  EXPECT_EQ(*metadata_of(OneKey(ValueType::kUint64) + U64(~0ULL)).Int("key"),
            std::numeric_limits<int64_t>::max());
  EXPECT_FALSE(metadata_of(OneKey(ValueType::kFloat32) + U32(0x7FC00000)).Float("key").ok());
  EXPECT_FALSE(
      metadata_of(OneKey(ValueType::kArray) + Type(ValueType::kUint32) + U64(1) + U32(~0U)).Ints("key").ok());
}

}  // namespace
}  // namespace nextword
