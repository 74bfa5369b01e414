#include "base/status.h"

namespace nextword {

void MessagePart::AppendTo(std::string& message) const {
  std::visit([&](auto value) { message += absl::AlphaNum(value).Piece(); }, value_);
}

absl::Status MakeError(absl::StatusCode code, std::initializer_list<MessagePart> parts) {
  std::string message;
  for (const MessagePart& part : parts) part.AppendTo(message);
  return {code, message};
}

std::array<double, 2> CountsOf(const absl::Status& context_full) {
  std::array<double, 2> counts{};
  size_t which = 0;
  for (const char letter : context_full.message()) {
    if (letter == ',') which = 1;
    if (letter >= '0' && letter <= '9') counts[which] = (counts[which] * 10) + (letter - '0');
  }
  return counts;
}

}  // namespace nextword
