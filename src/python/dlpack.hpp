#pragma once

#include <cstdint>

// The part of the DLPack ABI, major version 1, that a consumer needs. The headers that distributions ship are
// older than the exchange API (1.3). The order and the width of every member are fixed by that standard.

namespace warploom::python::dlpack {

inline constexpr uint32_t major_version = 1;

struct Version {
  uint32_t major;
  uint32_t minor;
};

enum class DeviceType : int32_t { cpu = 1, cuda = 2, cuda_host = 3, cuda_managed = 13 };

struct Device {
  DeviceType type;
  int32_t index;
};

enum class TypeCode : uint8_t {
  signed_integer = 0,
  unsigned_integer = 1,
  ieee_float = 2,
  bfloat = 4,
  complex = 5,
  boolean = 6,
  float8_e4m3fn = 10,
  float8_e5m2 = 12,
  float8_e8m0fnu = 14,
};

struct DataType {
  TypeCode code;
  uint8_t bits;
  uint16_t lanes = 1;

  bool operator==(const DataType&) const = default;
};

struct Tensor {
  void* data;
  Device device;
  int32_t rank;
  DataType type;
  const int64_t* shape;
  const int64_t* strides;  ///< In items. Null stands for dense and row-major.
  uint64_t byte_offset;
};

/// What a capsule named "dltensor_versioned" holds. One named "dltensor" begins with a bare Tensor.
struct ManagedTensor {
  static constexpr uint64_t read_only = 1;
  static constexpr uint64_t copied = 2;

  Version version;
  void* context;
  void (*deleter)(ManagedTensor*);
  uint64_t flags;
  Tensor tensor;
};

/// What the capsule in an array type's `__dlpack_c_exchange_api__` holds. Each function returns 0, or else
/// has reported an error: `allocate` through its callback, the others as a Python exception. None
/// synchronises.
struct ExchangeApi {
  using ReportError = void (*)(void* context, const char* kind, const char* message);

  Version version;
  const ExchangeApi* older;
  int (*allocate)(Tensor* prototype, ManagedTensor** result, void* context, ReportError report);
  int (*share)(void* array, ManagedTensor** result);
  int (*wrap)(ManagedTensor* tensor, void** array);  ///< Takes ownership of `tensor`.
  int (*borrow)(void* array, Tensor* result);        ///< May be null.
  int (*current_stream)(DeviceType type, int32_t index, void** stream);
};

static_assert(sizeof(Tensor) == 48 && sizeof(ManagedTensor) == 80 && sizeof(ExchangeApi) == 56);

}  // namespace warploom::python::dlpack
