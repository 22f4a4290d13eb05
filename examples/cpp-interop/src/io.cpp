#include <iostream>
#include <sstream>
#include <stdexcept>

#include "survey.slang.h"

// An exception that leaves one of these functions becomes a fault of the Slang code that called it.
unsigned parseReadings(const char* text, const slang::Handle<float>& readings) {
    std::istringstream words(text);
    unsigned count = 0;
    for (float reading; words >> reading;)
        if (isPlausible(reading)) readings.write(count++) = reading;
    if (!words.eof()) throw std::invalid_argument("a reading is no number");
    return count;
}

void report(const char* title, const slang_survey::Summary& summary) {
    std::cout << title << ": " << summary.total << ", " << summary.rejected << " rejected" << std::endl;
}
