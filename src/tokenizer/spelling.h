// Vocabulary files spell tokens in printable characters. Everything else here works on the bytes meant.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace nextword {

enum class Alphabet : uint8_t {
  kByteLevel,      // GPT-2's: one character for each byte, such as "Ġ" for a space.
  kSentencePiece,  // UTF-8, with "▁" for a space.
};

// Appends the bytes that `spelling` stands for. A character outside the alphabet stands for itself.
void AppendUnspelled(std::string_view spelling, Alphabet alphabet, std::string& bytes);

}  // namespace nextword
