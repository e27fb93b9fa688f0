#pragma once

// The whole C++ API. Each header also stands alone.

#include "warploom/array.hpp"
#include "warploom/cache.hpp"
#include "warploom/check.hpp"
#include "warploom/device.hpp"
#include "warploom/diagnostic.hpp"
#include "warploom/element.hpp"
#include "warploom/emulate.hpp"
#include "warploom/epilogue.hpp"
#include "warploom/error.hpp"
#include "warploom/launch.hpp"
#include "warploom/matmul.hpp"
#include "warploom/operands.hpp"
#include "warploom/oracle.hpp"
#include "warploom/problem.hpp"
#include "warploom/tuning.hpp"
