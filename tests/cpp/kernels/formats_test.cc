#include "kernels/formats.h"

#ifdef __EMSCRIPTEN__
#include <emscripten.h>
#endif

#include <fstream>
#include <string>

#include "gtest/gtest.h"

namespace nextword {
namespace {

bool EngineKnowsDot4() {
#ifdef __EMSCRIPTEN__
  return emscripten_run_script_int("parseInt(process.versions.v8) >= 13") != 0;
#else
  return true;
#endif
}

TEST(Formats, HasDot4AgreesWithTheProcessorsFeatures) {
  std::ifstream cpu("/proc/cpuinfo");
  if (!cpu || !EngineKnowsDot4()) GTEST_SKIP() << "This needs Linux, and Node 24 or later.";
  bool listed = false;
  for (std::string word; cpu >> word;) listed |= word == "avx_vnni" || word == "asimddp";
  const TileLayout& layout = *FormatOf(WeightType::kQ4_0).layout;
  const bool relaxed = layout.dot4 != layout.portable;
  EXPECT_EQ(HasDot4(), relaxed && listed);
}

}  // namespace
}  // namespace nextword
