#include "formats/tensors/npy_header.h"

#include <set>

#include "graph/base/numbers.h"

namespace nncv {
namespace {

class PythonLiteral {
 public:
  explicit PythonLiteral(std::string_view text) : rest_(text) {}

  bool accept(std::string_view token) {
    skip_blanks();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) damaged();
  }

  void list(std::string_view closing, const std::function<void()>& read_item) {
    while (!accept(closing)) {
      read_item();
      if (!accept(",")) return expect(closing);
    }
  }

  std::string text() {
    skip_blanks();
    take_while("uUrR");
    if (!rest_.starts_with('\'') && !rest_.starts_with('"')) damaged();
    const std::string_view quotes = take_while(rest_.substr(0, 1)), content = take(rest_.find(quotes));
    expect(quotes);
    return std::string(content);
  }

  bool truth() {
    if (accept("True")) return true;
    expect("False");
    return false;
  }

  int64_t count() {
    accept("+");
    const int base = accept("0x") ? 16 : (accept("0o") ? 8 : (accept("0b") ? 2 : 10));
    std::string digits(take_while("0123456789abcdefABCDEF_"));
    std::erase(digits, '_');
    accept("L");  // As Python 2 wrote them.
    const auto number = parse_number<int64_t>(digits, base);
    if (!number) damaged();
    return *number;
  }

  [[noreturn]] static void damaged() { fail(code::damaged_file, "the array's header is cut off or damaged"); }

 private:
  std::string_view take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view take_while(std::string_view letters) { return take(rest_.find_first_not_of(letters)); }

  void skip_blanks() {
    constexpr std::string_view blanks = " \t\r\n\f\\";
    for (take_while(blanks); rest_.starts_with('#'); take_while(blanks)) take(rest_.find('\n'));
  }

  std::string_view rest_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view text) {
  PythonLiteral in(text);
  NpyHeader header;
  std::set<std::string> keys;
  in.expect("{");
  in.list("}", [&] {
    const std::string& key = *keys.insert(in.text()).first;
    in.expect(":");
    if (key == "descr") {
      if (in.accept("[")) fail(code::unsupported, "an array with named fields cannot be read; save each field apart");
      header.description = in.text();
    } else if (key == "fortran_order") {
      header.is_column_major = in.truth();
    } else {
      in.expect("(");
      header.extents.clear();
      in.list(")", [&] { header.extents.push_back(in.count()); });
    }
  });
  if (keys != std::set<std::string>{"descr", "fortran_order", "shape"}) PythonLiteral::damaged();
  return header;
}

}  // namespace nncv
