#include "graph/base/unicode.h"

#include <boost/locale/encoding_utf.hpp>

#include "graph/base/diagnostic.h"

namespace nncv {

namespace conversion = boost::locale::conv;

std::string to_utf8(const std::u32string& text) try {
  return conversion::utf_to_utf<char>(text, conversion::stop);
} catch (const conversion::conversion_error&) {
  fail(code::bad_value, "a text holds a number that is no Unicode character");
}

std::u32string from_utf8(const std::string& text) try {
  return conversion::utf_to_utf<char32_t>(text, conversion::stop);
} catch (const conversion::conversion_error&) {
  fail(code::bad_value, "the text {:?} is not UTF-8", text);
}

}  // namespace nncv
