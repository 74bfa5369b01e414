#include "tokenizer/spelling.h"

#include <optional>

#include "tokenizer/unicode.h"

namespace nextword {
namespace {

// Printable bytes keep their code point. The others (0 to 32, 127 to 160, and 173) count up from 256.
std::optional<char32_t> ByteLevelByte(char32_t code_point) {
  if (code_point < 256) return code_point;
  if (code_point <= 288) return code_point - 256;
  if (code_point <= 322) return code_point - 289 + 127;
  if (code_point == 323) return 173;
  return std::nullopt;
}

std::optional<char32_t> SentencePieceByte(char32_t code_point) {
  if (code_point == U'▁') return ' ';
  return std::nullopt;
}

}  // namespace

void AppendUnspelled(std::string_view spelling, Alphabet alphabet, std::string& bytes) {
  while (true) {
    // ASCII stands for itself in both alphabets, and is most of any vocabulary.
    size_t ascii = 0;
    while (ascii < spelling.size() && static_cast<uint8_t>(spelling[ascii]) < 0x80) ++ascii;
    bytes.append(spelling.substr(0, ascii));
    spelling.remove_prefix(ascii);
    if (spelling.empty()) return;

    const auto [code_point, size] = FirstChar(spelling);
    const std::optional<char32_t> byte =
        alphabet == Alphabet::kByteLevel ? ByteLevelByte(code_point) : SentencePieceByte(code_point);
    if (byte) {
      bytes.push_back(static_cast<char>(*byte));
    } else {
      bytes.append(spelling.substr(0, size));
    }
    spelling.remove_prefix(size);
  }
}

}  // namespace nextword
