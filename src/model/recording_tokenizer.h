#pragma once

#include <memory>

#include "model/recording_reader.h"
#include "tokenizer/tokenizer.h"

namespace nextword {

// Reads a recording's end tokens, spellings and prompts, for a real vocabulary of `vocab_size` tokens.
//
// A recorded prompt splits as the real model split it. Other text takes the longest token that is spelt at
// each place, or else an unspelt token for one byte.
std::unique_ptr<Tokenizer> ReadRecordedTokenizer(RecordingReader& reader, int vocab_size);

}  // namespace nextword
