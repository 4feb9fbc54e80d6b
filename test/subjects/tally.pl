# Spends the given number of CPU seconds in two subroutines.
use strict;
use warnings;

sub checksum {
  my $sum = 0;
  $sum = ($sum * 33 + ord) % 65521 for split //, shift;
  return $sum;
}

sub tally {
  my %seen;
  $seen{checksum("word $_" x 20)}++ for 1 .. 100;
  return scalar keys %seen;
}

tally() while (times)[0] < $ARGV[0];
