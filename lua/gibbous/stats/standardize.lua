-- gb.stats.standardize.
local check = require "gibbous.support.check"
local columns = require "gibbous.stats.columns"
local core = require "gibbous.core"
local gb = core.gb

local stats = {}

---Each column as z-scores. NaN is skipped and kept, and a constant column becomes 0.
---@param X gibbous.Tensor
---@param options? { mean?: number|gibbous.Tensor, std?: number|gibbous.Tensor } by default, each column's own
---@return gibbous.Tensor
function stats.standardize(X, options)
  options = check.options(options, "mean, std")
  check.ndim(X, "X", 1, true)
  local mean = options.mean and check.parameter(options.mean, "mean")
  local std = options.std and check.parameter(options.std, "std")
  if #X == 0 and not (mean and std) then
    core.expected(X, "X", "of at least 1 row")
  end
  local own = not (mean and std) and columns.of(X, true) or {} -- if fused with what follows, it would store deviations
  return core.fused(function()
    local deviations = mean and X:to "float64" - mean or columns.deviations(X, own.pivot, own.offset)
    if std then
      return gb.where(deviations:second(std):eq(0) & ~X:isnan(), 0, deviations / std):to(check.float_dtype(X))
    end
    local divisor = gb.where(own.variance:eq(0), math.huge, own.variance):sqrt()
    return (deviations / divisor):to(check.float_dtype(X))
  end)
end

return stats
