-- Spearman's correlation between columns with NaN. Ranks depend on which rows a pair shares, so a pair with a gap is
-- ranked by itself. The other pairs share one ranking of each column.
local core = require "gibbous.core"
local gb = core.gb

local NAN = 0 / 0

---One column with each of some others.
---@param x gibbous.Tensor n × 1
---@param Y gibbous.Tensor
---@return gibbous.Tensor
local function one_with_each(x, Y)
  local missing = x:isnan() | Y:isnan()
  local middle = missing:logical_not():sum(1):to("float64"):affine(0.5, 0.5)
  local function deviations(values)
    return gb.where(missing, 0, gb.where(missing, NAN, values:to "float64"):rankdata(1) - middle)
  end
  local a, b = deviations(x), deviations(Y)
  return ((a * b):sum(1) / (a:sum_squares(1) * b:sum_squares(1)):sqrt()):clamp(-1, 1)
end

---Ranks every pair by itself, in as few steps as it can.
---@param X gibbous.Tensor
---@param Y gibbous.Tensor
---@return gibbous.Tensor
local function each_with_each(X, Y)
  if X:size(2) > Y:size(2) then
    return each_with_each(Y, X):t()
  end
  local r = gb.empty(X:size(2), Y:size(2), { dtype = "float64", device = X:device() })
  for i = 1, X:size(2) do
    r[i] = one_with_each(X[{ {}, { i, i } }], Y)
  end
  return r
end

---@param X gibbous.Tensor
---@param Y gibbous.Tensor the same object, for the columns with one another
---@return gibbous.Tensor r in float64
return function(X, Y)
  local same = rawequal(X, Y)
  local r = gb.full({ X:size(2), Y:size(2) }, NAN, { dtype = "float64", device = X:device() })
  local used = ~(X:isnan():all(2) | Y:isnan():all(2)) -- a row that no pair uses is no gap
  X, Y = X[used], Y[used]
  if #X < 2 then
    return r
  end
  local gaps_x, gaps_y = X:has_nan(1), Y:has_nan(1)
  local whole_x, whole_y = gaps_x:logical_not():flatnonzero(), gaps_y:logical_not():flatnonzero()
  local gappy_x, gappy_y = gaps_x:flatnonzero(), gaps_y:flatnonzero()
  local plain_x = X:index_select(whole_x, 2)
  local other_ranks = not same and Y:index_select(whole_y, 2):rankdata(1) or nil
  r[{ whole_x:unsqueeze(2), whole_y }] = gb.corrcoef(plain_x:rankdata(1), other_ranks)
  r[gappy_x] = each_with_each(X:index_select(gappy_x, 2), Y)
  r[{ whole_x:unsqueeze(2), gappy_y }] = same and r[{ gappy_x:unsqueeze(2), whole_y }]:t()
    or each_with_each(plain_x, Y:index_select(gappy_y, 2))
  return r
end
