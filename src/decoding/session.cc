#include "decoding/session.h"

#include <algorithm>
#include <utility>

#include "decoding/engine.h"

namespace nextword {

absl::StatusOr<std::unique_ptr<Session>> Session::Create(Engine& engine, std::span<const TokenId> prompt) {
  if (prompt.empty()) return InvalidArgument("The prompt has no tokens, and a model needs at least one.");
  std::unique_ptr<Session> session(new Session(engine, static_cast<int>(prompt.size())));
  RETURN_IF_ERROR(session->Append(prompt));
  return session;
}

Session::Session(Engine& engine, int prompt_length) : engine_(engine), prompt_length_(prompt_length) {
  engine_.Add(*this);
}

Session::Session(const Session& parent) : Session(parent.engine_, parent.prompt_length_) {
  tokens_ = parent.tokens_;
  read_ = parent.read_;
  read_.Truncate(size());
  if (parent.ready()) logits_.push_back(parent.logits_.front());
}

Session::~Session() { engine_.Remove(*this); }

int Session::room() const { return engine_.model().context_length() - size(); }

absl::Status Session::Append(std::span<const TokenId> tokens) {
  RETURN_IF_ERROR(engine_.CheckText(size(), tokens));
  for (const TokenId token : tokens) Push(token);
  return absl::OkStatus();
}

bool Session::Push(TokenId token) {
  const bool guessed = logits_.size() > 1 && guesses_.front() == token;
  if (guessed) {
    guesses_.erase(guesses_.begin());
    logits_.erase(logits_.begin());
  } else {
    guesses_.clear();
    logits_.clear();
    read_.Truncate(size());
  }
  tokens_.push_back(token);
  return guessed;
}

std::unique_ptr<Session> Session::ForkWith(TokenId token) const {
  auto fork = std::make_unique<Session>(*this);
  fork->Push(token);
  return fork;
}

void Session::Truncate(int length) {
  if (length >= size()) return;
  engine_.Dequeue(*this);
  tokens_.resize(length);
  guesses_.clear();
  logits_.clear();
  read_.Truncate(length);
  prompt_length_ = std::min(prompt_length_, length);
}

void Session::Guess(std::span<const TokenId> tokens) {
  if (ready()) return;
  const int count = std::min(static_cast<int>(tokens.size()), room());
  guesses_.assign(tokens.begin(), tokens.begin() + count);
}

absl::StatusOr<bool> Session::Request() {
  if (std::exchange(out_of_memory_, false)) {
    return OutOfMemory("There is no memory left for a text of ", size(),
                       " tokens. Dispose of unused sessions, or load the model with a shorter context.");
  }
  engine_.Touch(*this);
  if (ready()) return true;
  read_.Truncate(size() - 1);  // after a rewind, logits come from reading the last token again
  engine_.Enqueue(*this);
  return false;
}

std::span<const float> Session::logits() const { return logits_.front()->span(); }

void Session::KeepPrefix() const { engine_.prefixes_.Add(read_); }

absl::StatusOr<bool> RequestAll(std::span<Session* const> sessions) {
  bool all_ready = true;
  for (Session* session : sessions) {
    ASSIGN_OR_RETURN(const bool ready, session->Request());
    all_ready &= ready;
  }
  return all_ready;
}

}  // namespace nextword
