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

}  // namespace nextword
