#pragma once

// The cost model's constants, fitted to the timings of many plans of several hundred random shapes on an
// H100. Times are in a multiprocessor's cycles, and rates in bytes a cycle. They serve to rank plans, and are
// not measurements of the hardware one by one.
namespace warploom::kernels::fitted {

// A step on one multiprocessor.
inline constexpr double idle_clock = 0.957;  ///< The length of a cycle with no tensor core busy.
inline constexpr double busy_clock =
    0.187;  ///< What all of them add to it, since they draw the voltage down.
inline constexpr double shared_rate = 160;
inline constexpr double step_floor = 52.4;  ///< What a lone warpgroup takes beside its instructions.
inline constexpr double step_overhead = 31;
inline constexpr double intake_rate = 147;     ///< From L2 into one multiprocessor.
inline constexpr double copy_issue = 30.3;     ///< For each box of TMA.
inline constexpr double filled_line = 0.52;    ///< For each line that TMA fills with zeros.
inline constexpr double l2_latency = 2380;     ///< From a stage's release to its refill.
inline constexpr double memory_latency = 171;  ///< On top of that, for loads that miss.
inline constexpr double crowding = 0.0145;     ///< The chance that two resident blocks of one grid meet.

// L2 and device memory.
inline constexpr double l2_rate = 50.6;          ///< For each multiprocessor of the device.
inline constexpr double coalesced_share = 1.09;  ///< The weight of loads that other blocks make too.
inline constexpr double split_line = 0.502;      ///< What a line costs more if it straddles cache lines.
inline constexpr double split_sector = 1.05;     ///< And if it straddles sectors too.
inline constexpr double line_traffic = 12.2;  ///< The bytes that a written line counts for, beside its own.
inline constexpr double partial_write = 275;  ///< And if it ends inside a sector.
inline constexpr double memory_efficiency = 0.918;
inline constexpr double short_run_loss = 0.0325;  ///< Of the efficiency, for runs of 128 bytes.
inline constexpr double unstreamed_loss = 0.135;  ///< Of the efficiency, unless an operand is read just once.
inline constexpr double reread_share = 0.703;     ///< Of an operand that is read again, what L2 has lost.
inline constexpr double write_share = 0.576;      ///< Of the output, what reaches memory during the kernel.
inline constexpr double pull_rate = 51.4;         ///< From device memory into one multiprocessor.
inline constexpr double paired_pull_rate = 47.4;  ///< The same in a cluster.

// Around the steps.
inline constexpr double launch = 2390;
inline constexpr double resident_gain = 421;  ///< Where the next kernel's blocks find room early.
inline constexpr double fill_share = 1.77;    ///< Of a stage's intake, before the first step.
inline constexpr double tile_overhead = 29.1;
inline constexpr double tile_floor = 677;       ///< The least for a tile, however few its steps.
inline constexpr double block_turnover = 9620;  ///< From a block's end to its successor's full speed.
inline constexpr double split = 208;            ///< For a cluster to add its sums.
inline constexpr double split_rate = 9.51;

// The epilogue.
inline constexpr double instruction = 0.00971;  ///< For each instruction on one element.
inline constexpr double loaded_input = 0.0955;  ///< For each element of a matrix that threads load.
inline constexpr double write_rate = 16.7;
inline constexpr double chunk_overhead = 32.1;
inline constexpr double written_line = 0.51;
inline constexpr double thread_write = 0.0394;  ///< For each element that threads write.
inline constexpr double covered_share = 0.477;  ///< Of the writing, what a deferral leaves in the open.
inline constexpr double team_share = 0.0439;    ///< Of the epilogue, what a second team does.

// The other kernels.
inline constexpr double fold = 2060;
inline constexpr double fold_rate = 938;
inline constexpr double repack = 1670;
inline constexpr double repack_efficiency = 0.867;
inline constexpr double warp_launch = 283;
inline constexpr double warp_slowdown = 2.59;  ///< Of mma.sync beside wgmma.
inline constexpr double warp_step = 189;
inline constexpr double warp_load = 0.174;  ///< For each load of a step.

}  // namespace warploom::kernels::fitted
