// A name is hard for a small model to spell, and impossible once it has left the window. So the text itself
// is searched for a word that starts like the one being typed.
#pragma once

#include <string>
#include <string_view>

namespace nextword {

struct RecalledWord {
  std::string rest;   // what is still to be typed; empty if there is no such word
  double chance = 0;  // of the whole word, on the model's scale, before any of it was typed
};

// The latest such word of the draft, or else of the context.
RecalledWord RecallWord(std::string_view context, std::string_view draft);

}  // namespace nextword
