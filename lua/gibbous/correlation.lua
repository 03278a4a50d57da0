-- Rank correlation, matrices of covariance and correlation, and cross-correlation, all in float64.
local check = require "gibbous.check"
local core = require "gibbous.core"
local gb = core.gb

local NAN = 0 / 0
local VALUES_AT_ONCE = 1 << 26 -- bounds the float64 copies
local PANEL = 256 -- columns; of a symmetric product, only panels on and above the diagonal are computed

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
  local matrix = rows:reshape(-1, rows:size(-1))
  local order, starts = matrix:argsort(), gb.ones_like(matrix, { dtype = "bool" })
  local sorted = matrix:gather(order, 2)
  starts[{ {}, { 2, -1 } }] = sorted[{ {}, { 2, -1 } }]:ne(sorted[{ {}, { 1, -2 } }])
  local runs = starts:cumsum():reshape(matrix:shape())
  local first, after = runs:flatten():searchsorted(runs), runs:flatten():searchsorted(runs, { right = true })
  local before = core.positions({ #matrix, 1 }, x:device()) * matrix:size(2)
  local ranks = ((first + after - 1):to "float64" / 2 - before):gather(order:argsort(), 2)
  return gb.where(matrix:isnan(), NAN, ranks):reshape(rows:shape()):transpose(axis or -1, -1)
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
  return r:to(y:dtype() == "float64" and "float64" or check.float_dtype(x))
end

---@param value any
---@param what string
---@return gibbous.Tensor matrix a vector is one column
local function as_columns(value, what)
  return check.tensor(value, what):ndim() == 1 and value:unsqueeze(2) or check.ndim(value, what, 2)
end

---Takes rows of X to their deviations from its means. Going through a value that the column holds makes a
---constant column's exactly 0.
---@param X gibbous.Tensor
---@param skip_nan? boolean
---@return fun(rows: gibbous.Tensor): gibbous.Tensor
local function centring(X, skip_nan)
  local pivot = (skip_nan and X:nanmin(1) or X[1]):to "float64"
  local offset = core.fused(function()
    return (skip_nan and gb.nanmean or gb.mean)(X - pivot, 1)
  end)
  return core.public(nil, function(rows)
    return rows - pivot - offset
  end, true)
end

---Adds aᵀ·b to `sums`.
---@param sums gibbous.Tensor
---@param a gibbous.Tensor
---@param b gibbous.Tensor
local function accumulate(sums, a, b)
  a:t():matmul(b, { out = sums, beta = 1 })
end

---@param X gibbous.Tensor
---@param Y gibbous.Tensor
---@return fun(): gibbous.Tensor zeros
---@return fun(): table? pieces keys that cover the rows
local function plan(X, Y)
  local size, first = math.max(VALUES_AT_ONCE // math.max(X:size(2), Y:size(2), 1), 1), 1
  return function()
    return gb.zeros(X:size(2), Y:size(2), { dtype = "float64", device = X:device() })
  end, function()
    first = first + size
    return first - size <= #X and { { first - size, first - 1 } } or nil
  end
end

---@class gibbous.Moments
---@field count any
---@field xy gibbous.Tensor sums of products of deviations
---@field xx gibbous.Tensor sums of squares, which broadcast to `xy`
---@field yy gibbous.Tensor

---@param X gibbous.Tensor
---@param Y gibbous.Tensor
---@return gibbous.Moments
local function complete_moments(X, Y)
  local zeros, pieces = plan(X, Y)
  local same, xy, centre_x = rawequal(X, Y), zeros(), centring(X)
  local centre_y, xx, yy = same and centre_x or centring(Y), gb.zeros({}, { device = X:device() }), nil
  for rows in pieces do
    local x <close> = centre_x(X[rows])
    for first = 1, same and X:size(2) or 0, PANEL do
      local panel, rest = { first, first + PANEL - 1 }, { first, -1 }
      accumulate(xy[{ panel, rest }], x[{ {}, panel }], x[{ {}, rest }])
    end
    if not same then
      local y <close> = centre_y(Y[rows])
      accumulate(xy, x, y)
      xx, yy = xx + x:sum_squares(1), (yy or 0) + y:sum_squares(1)
    end
  end
  if same then
    xy = xy:triu() + xy:triu(1):t()
    xx, yy = xy:diagonal(), xy:diagonal()
  end
  return {
    count = gb.full({}, #X, { dtype = "float64", device = X:device() }),
    xy = xy,
    xx = xx:unsqueeze(2),
    yy = yy,
  }
end

---Each pair of columns uses the rows where both are present.
---@param X gibbous.Tensor
---@param Y gibbous.Tensor
---@return gibbous.Moments
local function pairwise_moments(X, Y)
  local zeros, pieces = plan(X, Y)
  local n, sx, sy, xx, yy, xy = zeros(), zeros(), zeros(), zeros(), zeros(), zeros()
  local centre_x, centre_y = centring(X, true), centring(Y, true)
  for rows in pieces do
    local has_x, has_y = X[rows]:eq(X[rows]), Y[rows]:eq(Y[rows])
    local x, y = gb.where(has_x, centre_x(X[rows]), 0), gb.where(has_y, centre_y(Y[rows]), 0)
    has_x, has_y = has_x:to "float64", has_y:to "float64"
    for sums, pair in pairs { [n] = { has_x, has_y }, [sx] = { x, has_y }, [sy] = { has_x, y }, [xy] = { x, y } } do
      accumulate(sums, pair[1], pair[2])
    end
    accumulate(xx, x:square(), has_y)
    accumulate(yy, has_x, y:square())
  end
  local function spread(squares, sums) -- what is left of a constant is only rounding
    local centred = squares - sums:square() / n
    return gb.where(centred:le(squares * n * 2 ^ -50), 0, centred)
  end
  return { count = n, xy = xy - sx * sy / n, xx = spread(xx, sx), yy = spread(yy, sy) }
end

---@param X any
---@param Y any
---@param nan any
---@return gibbous.Tensor X
---@return gibbous.Tensor Y the same handle, if it was left out
---@return boolean pairwise
---@return gibbous.Dtype
local function check_columns(X, Y, nan)
  X = as_columns(X, "X")
  Y = Y == nil and X or as_columns(Y, "Y")
  check.together(X, Y)
  if #X ~= #Y then
    check.fail("X and Y must have the same number of rows, got %d and %d", #X, #Y)
  elseif #X < 2 then
    check.fail("needs at least 2 rows, got %d", #X)
  end
  local pairwise = check.choice(nan, "nan", { "propagate", "pairwise" }) == "pairwise"
  return X,
    Y,
    pairwise and (X:has_nan() or Y:has_nan()),
    Y:dtype() == "float64" and "float64" or check.float_dtype(X)
end

---The covariance of each column of X with each of Y, or of X.
---@param X gibbous.Tensor
---@param Y? gibbous.Tensor
---@param options? { ddof?: number, nan?: "propagate"|"pairwise" } ddof is 1
---@return gibbous.Tensor
function plain.cov(X, Y, options)
  options = check.options(options, "ddof, nan")
  local x, y, pairwise, dtype = check_columns(X, Y, options.nan)
  if check.finite(options.ddof or 1, "ddof") < 0 then
    core.expected(options.ddof, "ddof", "at least 0")
  end
  local moments = (pairwise and pairwise_moments or complete_moments)(x, y)
  local freedom = moments.count - (options.ddof or 1)
  return gb.where(freedom:gt(0), moments.xy / freedom, NAN):to(dtype)
end

---Ranks depend on which rows a pair shares, so each column of X is ranked again for each of Y.
---@param X gibbous.Tensor
---@param Y gibbous.Tensor
---@return gibbous.Tensor
local function pairwise_spearman(X, Y)
  local rows, wide = {}, Y:to "float64"
  for i = 1, X:size(2) do
    local x = X[{ {}, { i, i } }]:to "float64"
    local missing = x:isnan() | wide:isnan()
    local middle = missing:logical_not():sum(1):to("float64"):affine(0.5, 0.5)
    local function deviations(values)
      return gb.where(missing, 0, gb.where(missing, NAN, values):rankdata(1) - middle)
    end
    local a, b = deviations(x), deviations(wide)
    rows[i] = (a * b):sum(1) / (a:sum_squares(1) * b:sum_squares(1)):sqrt()
  end
  return gb.stack(rows)
end

---The correlation of each column of X with each of Y, or of X. That of a constant column is NaN.
---@param X gibbous.Tensor
---@param Y? gibbous.Tensor
---@param options? { method?: "pearson"|"spearman", nan?: "propagate"|"pairwise" }
---@return gibbous.Tensor
function plain.corrcoef(X, Y, options)
  options = check.options(options, "method, nan")
  local x, y, pairwise, dtype = check_columns(X, Y, options.nan)
  if check.choice(options.method, "method", { "pearson", "spearman" }) == "spearman" then
    if pairwise and x:size(2) > 0 then
      return pairwise_spearman(x, y):clamp(-1, 1):to(dtype)
    end
    x = x:rankdata(1)
    y = Y == nil and x or y:rankdata(1)
  end
  local m = (pairwise and pairwise_moments or complete_moments)(x, y)
  return core.fused(function()
    local spread = gb.where(m.xx:eq(m.yy), m.xx, m.xx:sqrt() * m.yy:sqrt()) -- so the diagonal is exactly 1
    return gb.where(spread:gt(0), m.xy / spread, NAN):clamp(-1, 1):to(dtype)
  end)
end

---Entry L + 1 + k is Σ x[t]·y[t + k], for k from −L to L.
---@param x gibbous.Tensor
---@param y gibbous.Tensor
---@param L integer
---@param options? { normalize?: "none"|"coeff", center?: boolean }
---@return gibbous.Tensor
function plain.xcorr(x, y, L, options)
  options = check.options(options, "normalize, center")
  check.together(check.ndim(x, "x", 1), check.ndim(y, "y", 1))
  if #x ~= #y or #x == 0 then
    check.fail("x and y must have one length, of at least 1, got %d and %d", #x, #y)
  end
  local lags, a, b = check.integer(L, "L", 0), x:to "float64", y:to "float64"
  if check.flag(options.center, "center") then
    a, b = a - a:mean(), b - b:mean()
  end
  local coefficients = check.choice(options.normalize, "normalize", { "none", "coeff" }) == "coeff"
  local padding = gb.zeros(lags, { dtype = "float64", device = x:device() })
  local sums = core.windows(gb.cat { padding, b, padding }, #a)
  sums = core.fused(function()
    return (sums * a):sum(2)
  end)
  sums = coefficients and (sums / a:norm2() / b:norm2()):clamp(-1, 1) or sums
  return sums:to(y:dtype() == "float64" and "float64" or check.float_dtype(x))
end

require("gibbous.publish").plain(plain)
