#include "base/status.h"

#include "gtest/gtest.h"

namespace nextword {
namespace {

absl::StatusOr<int> Half(int number) {
  if (number % 2 != 0) return InvalidArgument(number, " is odd");
  return number / 2;
}

absl::StatusOr<int> Quarter(int number) {
  ASSIGN_OR_RETURN(const int half, Half(number));
  return Half(half);
}

TEST(Status, PassesValuesOn) { EXPECT_EQ(Quarter(12).value_or(0), 3); }

TEST(Status, PassesTheFirstErrorOn) {
  EXPECT_EQ(Quarter(7).status(), absl::InvalidArgumentError("7 is odd"));
}

}  // namespace
}  // namespace nextword
