<?php
// Spends the given number of CPU seconds in a loop and in a compiled regular expression.
function checksum(string $text): int {
    $sum = 0;
    for ($at = 0, $end = strlen($text); $at < $end; $at++) $sum = ($sum * 33 + ord($text[$at])) % 65521;
    return $sum;
}

function seconds(): float {
    $usage = getrusage();
    return $usage['ru_utime.tv_sec'] + $usage['ru_utime.tv_usec'] / 1e6;
}

$page = str_repeat('someone at example dot org, user@host.example ', 500);
while (seconds() < $argv[1]) {
    checksum($page);
    preg_match_all('/(\w+)@(\w+\.)+[a-z]{2,}/', $page);
}
