// Sends the engine what it needs to judge one instruction: the truth, and the memory that rules
// read.
#pragma once

#include "channel.h"
#include "shadow_stack.h"
#include "space.h"

namespace unspool {

void SendStep(Channel& channel, const Space& space, const ShadowStack& stack, const Registers& now);

}  // namespace unspool
