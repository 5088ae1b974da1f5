package luabind

import "math"

func dataLimit() uint64 { return math.MaxUint64 }
