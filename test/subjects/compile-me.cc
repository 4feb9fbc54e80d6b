// Work for g++.
#include <algorithm>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

int main() {
  std::map<std::string, std::vector<int>> lines;
  int number = 0;
  for (std::string line, word; std::getline(std::cin, line); number++) {
    for (std::istringstream words(line); words >> word;) lines[word].push_back(number);
  }
  std::vector<std::pair<std::string, std::vector<int>>> sorted(lines.begin(), lines.end());
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](const auto& a, const auto& b) { return a.second.size() > b.second.size(); });
  for (const auto& [word, numbers] : sorted) std::cout << word << ' ' << numbers.size() << '\n';
}
