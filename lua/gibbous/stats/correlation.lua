-- Rank correlation, matrices of covariance and correlation, and cross-correlation, all in float64.
local as_columns = require("gibbous.stats.inference").as_columns
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local gradients = require "gibbous.support.gradients"
local moments = require "gibbous.stats.moments"
local pairwise_spearman = require "gibbous.stats.pairwise_spearman"
local ranks = require "gibbous.parallel.ranks"
local stream = require "gibbous.parallel.stream"
local gb = core.gb

local NAN = 0 / 0
local FAINTEST = 1e-315 -- as in kernels/shared/moments.h

local plain = {}

---Ranks from 1 along an axis, in float64. Equal values share the mean of theirs, and NaN stays NaN.
---@param x gibbous.Tensor
---@param axis? integer the last
---@return gibbous.Tensor
function plain.rankdata(x, axis)
  local rows = check.tensor(x, "x"):transpose(axis or -1, -1)
  if x:numel() == 0 then
    return x:to "float64"
  end
  local matrix = core.constant(rows):reshape(-1, rows:size(-1)):contiguous()
  local order = matrix:argsort()
  local places = core.routines.ranks(x:dtype(), matrix:gather(order, 2), order, order)
  return places:reshape(rows:shape()):transpose(axis or -1, -1)
end

---Pearson's correlation of the ranks: a number, or with an axis a tensor.
---@param x gibbous.Tensor
---@param y gibbous.Tensor
---@param axis? integer
---@param options? { keepdims?: boolean }
---@return any
function plain.spearman(x, y, axis, options)
  check.together(check.tensor(x, "x"), check.tensor(y, "y"))
  options = check.options(options, "keepdims")
  if axis == nil then
    return gb.pearson(
      x:flatten():rankdata():reshape(x:shape()),
      y:flatten():rankdata():reshape(y:shape()),
      options
    )
  end
  local from_end = check.axis(axis, math.max(x:ndim(), y:ndim())) - math.max(x:ndim(), y:ndim()) - 1
  local r = gb.pearson(x:rankdata(from_end), y:rankdata(from_end), from_end, options)
  return r:to(check.float_dtype(x, y))
end

---@param X any
---@param Y any
---@param options gibbous.CovOptions|gibbous.CorrcoefOptions
---@return gibbous.Rows X
---@return gibbous.Rows Y the same, if it was left out
---@return boolean pairwise
---@return gibbous.Dtype
local function check_columns(X, Y, options)
  local pairwise = check.choice(options.nan, "nan", { "propagate", "pairwise" }) == "pairwise"
  X, Y = as_columns(X, "X"), Y ~= nil and as_columns(Y, "Y") or nil
  if Y and options.device == nil then
    check.together(X, Y)
  end
  if Y and #X ~= #Y then
    check.fail("X and Y must have the same number of rows, got %d and %d", #X, #Y)
  elseif X:size(2) + (Y and Y:size(2) or 0) == 0 then -- rows of nothing take no memory, so there may be no end of them
    X, Y = X[{ { 1, 2 } }], Y and Y[{ { 1, 2 } }]
  end
  local x = stream.rows(X, { device = options.device, distributed = options.distributed })
  local y = Y and stream.rows(Y, { device = options.device, distributed = options.distributed }) or x
  if x.total < 2 then
    check.fail("needs at least 2 rows, got %d", x.total)
  elseif not (x.size or y.size or options.distributed) then
    pairwise = pairwise and (x.source:has_nan() or y.source:has_nan())
  end
  return x, y, pairwise, y.dtype == "float64" and "float64" or check.float_dtype(X)
end

---The covariance of each column of X with each of Y, or of X.
---@param X gibbous.Tensor
---@param Y? gibbous.Tensor
---@param options? gibbous.CovOptions
---@return gibbous.Tensor
function plain.cov(X, Y, options)
  local _ <close> = ranks.guard_if_asked(options)
  options = check.options(options, "ddof, nan, device, distributed")
  local ddof = check.not_negative(options.ddof or 1, "ddof")
  local x, y, pairwise, dtype = check_columns(X, Y, options)
  local m = moments(x, y, pairwise)
  local _ <close> = m.products
  return core.fused(function()
    return (m.products / gb.where(m.count:gt(ddof), m.count - ddof, NAN)):to(dtype)
  end)
end

---Ranks need whole columns, so these are never streamed.
---@param rows gibbous.Rows
---@return gibbous.Tensor
local function whole(rows)
  return (rows.distributed and ranks.all_gather(rows.source) or rows.source):to(rows.device)
end

---The correlation of each column of X with each of Y, or of X. That of a constant column is NaN.
---@param X gibbous.Tensor
---@param Y? gibbous.Tensor
---@param options? gibbous.CorrcoefOptions
---@return gibbous.Tensor
function plain.corrcoef(X, Y, options)
  local _ <close> = ranks.guard_if_asked(options)
  options = check.options(options, "method, nan, device, distributed")
  local x, y, pairwise, dtype = check_columns(X, Y, options)
  if check.choice(options.method, "method", { "pearson", "spearman" }) == "spearman" then
    local a = whole(x)
    local b = Y == nil and a or whole(y)
    if pairwise and a:size(2) > 0 and (a:has_nan() or b:has_nan()) then
      return pairwise_spearman(a, b):to(dtype)
    end
    x, pairwise = stream.rows(a:rankdata(1), {}), false
    y = Y == nil and x or stream.rows(b:rankdata(1), {})
  end
  local m = moments(x, y, pairwise)
  local _ <close> = m.products
  ---NaN for a constant, and for squares that have underflowed.
  ---@param side gibbous.Side
  ---@return gibbous.Tensor squares
  ---@return gibbous.Tensor roots
  local function usable(side)
    local squares = gb.where(side.squares:le(m.count * FAINTEST), NAN, side.squares)
    return squares, squares:sqrt()
  end
  local xx, x_roots = core.fused(usable, m.x)
  local yy, y_roots = core.fused(usable, m.y)
  return core.fused(function()
    local roots = x_roots * y_roots
    local spread = gb.where(xx:eq(yy), xx, roots) -- so the diagonal is exactly 1
    spread = gradients.wanted(roots) and gradients.as_of(spread, roots) or spread
    return (m.products / spread):clamp(-1, 1):to(dtype)
  end)
end

require("gibbous.support.publish").plain(plain)
