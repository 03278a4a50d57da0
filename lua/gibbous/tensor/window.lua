-- A window on a tensor that is continued past its ends, in one pass. Padding and shifting are such windows.
local core = require "gibbous.core"

local MOST_AXES, MOST_ELEMENTS, LONGEST = 4, (1 << 31) - 1, (1 << 28) - 1 -- as in src/routines/border/routines.def

---Gives nil where the caller must use plain operations: for a gradient, in a scan, and past the routine's limits.
---With 1, 2, 3 for x, a shape of {5}, before = {1} and "edge", the result is 1, 1, 2, 3, 3.
---@param x gibbous.Tensor
---@param shape integer[] of the window, which is no smaller than x
---@param before integer[] how far it starts ahead of x on each axis; negative for inside
---@param border string a mode of gb.pad
---@param constant any
---@return gibbous.Tensor?
return function(x, shape, before, border, constant)
  local ndim, count = #shape, 1.0
  for axis = 1, ndim do
    if shape[axis] > LONGEST or before[axis] > LONGEST or before[axis] < -LONGEST then
      return nil
    end
    count = count * shape[axis]
  end
  local is_exact = type(constant) == "number" and constant + 0.0 == constant
  local fits = ndim >= 1 and ndim <= MOST_AXES and x:numel() > 0 and count <= MOST_ELEMENTS
  if not (is_exact and fits) or core.is_recording() or core.may_need_gradient(x) then
    return nil
  end
  local first, second, third = before[ndim - 3] or 0, before[ndim - 2] or 0, before[ndim - 1] or 0
  return core.routines.extend(x:dtype(), x, shape, border, constant, first, second, third, before[ndim])
end
