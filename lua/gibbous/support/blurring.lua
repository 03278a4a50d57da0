-- Whether float32 can stand for a matrix of integers. Each function waits, if the matrix is int32 or int64.
local check = require "gibbous.support.check"

local blurring = {}

---Whether X has integers past 2^24, from where float32 holds only some.
---@param X gibbous.Tensor
---@return boolean
function blurring.rounds(X)
  return check.is_wide_integer(X) and X:numel() > 0 and not check.holds("float32", X:min(), X:max())
end

---@param X gibbous.Tensor
---@return number span of the column whose values lie furthest apart
local function widest_span(X)
  return (X:max(1):to "float64" - X:min(1)):max()
end

---Whether float32 would also lose the differences between the rows. Near 1.7e9 its values are 128 apart, which blurs
---the seconds of one minute, but not those of a year.
---@param X gibbous.Tensor
---@param others? gibbous.Tensor rows that X is to be compared with
---@return boolean
function blurring.blurs(X, others)
  if not blurring.rounds(X) then
    return false
  end
  local rounding = 2 ^ -24 * math.max(-(X:min() + 0.0), X:max())
  return rounding > 1e-4 * math.max(widest_span(X), others and widest_span(others) or 0)
end

---@param X gibbous.Tensor
---@param what string
---@param owner string what was made as float32
---@param others? gibbous.Tensor
function blurring.refuse(X, what, owner, others)
  if blurring.blurs(X, others) then
    check.fail(
      '%s has integers that float32 cannot tell apart, from %d to %d; make the %s with dtype = "float64"',
      what,
      X:min(),
      X:max(),
      owner
    )
  end
end

return blurring
