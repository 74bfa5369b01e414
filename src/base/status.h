// Errors are values. Each maker below stands for one `NextwordError` code in JavaScript.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace nextword {

// A text or a number. Formatting it in one place, not at each of the many errors, keeps the WASM small.
class MessagePart {
 public:
  explicit MessagePart(const char* text) : value_(text) {}
  explicit MessagePart(std::string_view text) : value_(text) {}
  explicit MessagePart(std::floating_point auto number) : value_(double{number}) {}
  explicit MessagePart(std::signed_integral auto number) : value_(int64_t{number}) {}
  explicit MessagePart(std::unsigned_integral auto number) : value_(uint64_t{number}) {}

  void AppendTo(std::string& message) const;

 private:
  std::variant<const char*, std::string_view, double, int64_t, uint64_t> value_;
};

absl::Status MakeError(absl::StatusCode code, std::initializer_list<MessagePart> parts);

template <typename... Parts>
absl::Status InvalidArgument(const Parts&... parts) {
  return MakeError(absl::StatusCode::kInvalidArgument, {MessagePart(parts)...});
}

template <typename... Parts>
absl::Status BadModel(const Parts&... parts) {
  return MakeError(absl::StatusCode::kDataLoss, {MessagePart(parts)...});
}

template <typename... Parts>
absl::Status Unsupported(const Parts&... parts) {
  return MakeError(absl::StatusCode::kUnimplemented, {MessagePart(parts)...});
}

template <typename... Parts>
absl::Status OutOfMemory(const Parts&... parts) {
  return MakeError(absl::StatusCode::kResourceExhausted, {MessagePart(parts)...});
}

template <typename... Parts>
absl::Status Unrecorded(const Parts&... parts) {
  return MakeError(absl::StatusCode::kNotFound, {MessagePart(parts)...});
}

// The message holds two numbers and one comma: the tokens needed before it, and those available after it.
template <typename... Parts>
absl::Status ContextFull(const Parts&... parts) {
  return MakeError(absl::StatusCode::kOutOfRange, {MessagePart(parts)...});
}

// The two counts of a ContextFull(). They travel in its message, since a payload would link all of
// absl::Cord.
std::array<double, 2> CountsOf(const absl::Status& context_full);

}  // namespace nextword

#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status failure = (expression); !failure.ok()) return failure; \
  } while (false)

#define NEXTWORD_PASTE(a, b) a##b
#define NEXTWORD_JOIN(a, b) NEXTWORD_PASTE(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSIGN_OR_RETURN(target, expression)                                                    \
  auto NEXTWORD_JOIN(result_, __LINE__) = (expression);                                         \
  if (!NEXTWORD_JOIN(result_, __LINE__).ok()) return NEXTWORD_JOIN(result_, __LINE__).status(); \
  target = *std::move(NEXTWORD_JOIN(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
