#include "gguf/file_kind.h"

#include <algorithm>

namespace nextword {
namespace {

using std::string_view_literals::operator""sv;

// A 64-bit length, of which the high half is zero, and then a JSON object.
bool IsSafetensors(std::string_view start) { return start.size() > 8 && start.substr(4, 5) == "\0\0\0\0{"sv; }

bool IsOldGgml(std::string_view start) {
  return start.starts_with("lmgg") || start.starts_with("fmgg") || start.starts_with("tjgg");
}

std::string_view SkipBlankText(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

std::string_view Describe(std::string_view start) {
  if (IsSafetensors(start)) {
    return "a safetensors file. Load its whole folder, with config.json and tokenizer.json.";
  }
  if (IsOldGgml(start)) {
    return "in the old GGML format. Download a GGUF version of the model, or load its checkpoint.";
  }
  if (start.starts_with("PK\3\4")) {
    return "a zip archive or a PyTorch file. Unpack the archive, or use the model's safetensors files.";
  }
  if (start.starts_with("\x8Dnextword")) return "a recording, which only load() takes.";
  if (start.starts_with("\x1F\x8B")) return "compressed with gzip. Unpack it first.";
  if (start.starts_with("version https://git-lfs")) {
    return "a Git LFS pointer. Run \"git lfs pull\", or on the hub use a /resolve/ URL in place of /raw/.";
  }
  const std::string_view text = SkipBlankText(start);
  if (text.starts_with('<')) {
    return "an HTML page. Check the path, since servers may answer a wrong one with a page; "
           "on the hub use a /resolve/ URL in place of /blob/.";
  }
  if (text.starts_with('{')) {
    return "JSON. It may be a server's error message; if it belongs to a checkpoint, load the whole folder.";
  }
  return "of an unknown kind. Use a .gguf file or a Hugging Face checkpoint.";
}

}  // namespace

absl::Status CheckIsGguf(std::string_view start) {
  if (start.empty()) return BadModel("The model file is empty. Download it again.");
  if ("GGUF"sv.starts_with(start.substr(0, 4))) return absl::OkStatus();
  return BadModel("The model file is not a GGUF file: it is ", Describe(start));
}

}  // namespace nextword
