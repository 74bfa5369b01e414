#include "base/status.h"

#include <type_traits>

#include "base/number_format.h"

namespace nextword {

[[gnu::weak]] std::string FormatNumber(double number) { return absl::StrCat(number); }

void MessagePart::AppendTo(std::string& message) const {
  const auto append = [&](auto value) {
    if constexpr (std::is_same_v<decltype(value), double>) {
      message += FormatNumber(value);
    } else {
      message += absl::AlphaNum(value).Piece();
    }
  };
  std::visit(append, value_);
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
