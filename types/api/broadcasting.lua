---@meta
-- Operations along an axis, and curried functions
--
-- These take the options of the functors, and follow their rules for types.

---@class gibbous
local gb = {}

---exp(x)/Σ exp(x) along an axis, without overflow.
---
---```lua
---local x = gb.tensor { 1, 2, 3 }
---print(x:softmax()) --> {0.0900306, 0.244729, 0.665241}
---```
---@param x gibbous.Tensor
---@param axis? gibbous.Axes the last
---@param options? gibbous.FunctorOptions
---@return gibbous.Tensor
---@overload fun(x: gibbous.Tensor, options: gibbous.FunctorOptions): gibbous.Tensor
function gb.softmax(x, axis, options) end

---In place: exp(x)/Σ exp(x) along an axis, without overflow.
---
---```lua
---local x = gb.tensor { 1, 2, 3 }
---print(x:softmax_()) --> {0.0900306, 0.244729, 0.665241}
---```
---@param x gibbous.Tensor
---@param axis? gibbous.Axes the last
---@param options? gibbous.MaskOption
---@return gibbous.Tensor
---@overload fun(x: gibbous.Tensor, options: gibbous.MaskOption): gibbous.Tensor
function gb.softmax_(x, axis, options) end

---x − ln Σ exp(x) along an axis, without overflow.
---
---```lua
---local x = gb.tensor { 1, 2, 3 }
---print(x:log_softmax()) --> {-2.40761, -1.40761, -0.407606}
---```
---@param x gibbous.Tensor
---@param axis? gibbous.Axes the last
---@param options? gibbous.FunctorOptions
---@return gibbous.Tensor
---@overload fun(x: gibbous.Tensor, options: gibbous.FunctorOptions): gibbous.Tensor
function gb.log_softmax(x, axis, options) end

---In place: x − ln Σ exp(x) along an axis, without overflow.
---
---```lua
---local x = gb.tensor { 1, 2, 3 }
---print(x:log_softmax_()) --> {-2.40761, -1.40761, -0.407606}
---```
---@param x gibbous.Tensor
---@param axis? gibbous.Axes the last
---@param options? gibbous.MaskOption
---@return gibbous.Tensor
---@overload fun(x: gibbous.Tensor, options: gibbous.MaskOption): gibbous.Tensor
function gb.log_softmax_(x, axis, options) end

---op(x[…, i, …], v[i], parameters…), with i running along the axis.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:apply_along("pow", gb.tensor { 2, 0 }, 1)) --> {{1, 4, 9}, {1, 1, 1}}
---```
---@param x gibbous.Tensor
---@param op string|function a functor of two operands, or its name
---@param v gibbous.Tensor a vector
---@param axis integer
---@param ... any the functor's parameters, then the options `out`, `alpha` and `beta`
---@return gibbous.Tensor
function gb.apply_along(x, op, v, axis, ...) end

---x[i, j] + v[i].
---
---```lua
---print(gb.ones(2, 3):add_col(gb.tensor { 10, 20 })) --> {{11, 11, 11}, {21, 21, 21}}
---```
---@param x gibbous.Tensor
---@param v gibbous.Tensor an entry for each row
---@param options? gibbous.FunctorOptions
---@return gibbous.Tensor
function gb.add_col(x, v, options) end

---In place: x[i, j] + v[i].
---
---```lua
---print(gb.ones(2, 3):add_col_(gb.tensor { 10, 20 })) --> {{11, 11, 11}, {21, 21, 21}}
---```
---@param x gibbous.Tensor
---@param v gibbous.Tensor an entry for each row
---@param options? gibbous.MaskOption
---@return gibbous.Tensor
function gb.add_col_(x, v, options) end

---x[i, j] + v[j].
---
---```lua
---print(gb.ones(2, 3):add_row(gb.tensor { 10, 20, 30 })) --> {{11, 21, 31}, {11, 21, 31}}
---```
---@param x gibbous.Tensor
---@param v gibbous.Tensor an entry for each column
---@param options? gibbous.FunctorOptions
---@return gibbous.Tensor
function gb.add_row(x, v, options) end

---In place: x[i, j] + v[j].
---
---```lua
---print(gb.ones(2, 3):add_row_(gb.tensor { 10, 20, 30 })) --> {{11, 21, 31}, {11, 21, 31}}
---```
---@param x gibbous.Tensor
---@param v gibbous.Tensor an entry for each column
---@param options? gibbous.MaskOption
---@return gibbous.Tensor
function gb.add_row_(x, v, options) end

---x[i, j] − v[i].
---
---```lua
---print(gb.ones(2, 3):sub_col(gb.tensor { 10, 20 })) --> {{-9, -9, -9}, {-19, -19, -19}}
---```
---@param x gibbous.Tensor
---@param v gibbous.Tensor an entry for each row
---@param options? gibbous.FunctorOptions
---@return gibbous.Tensor
function gb.sub_col(x, v, options) end

---In place: x[i, j] − v[i].
---
---```lua
---print(gb.ones(2, 3):sub_col_(gb.tensor { 10, 20 })) --> {{-9, -9, -9}, {-19, -19, -19}}
---```
---@param x gibbous.Tensor
---@param v gibbous.Tensor an entry for each row
---@param options? gibbous.MaskOption
---@return gibbous.Tensor
function gb.sub_col_(x, v, options) end

---x[i, j] − v[j].
---
---```lua
---print(gb.ones(2, 3):sub_row(gb.tensor { 10, 20, 30 })) --> {{-9, -19, -29}, {-9, -19, -29}}
---```
---@param x gibbous.Tensor
---@param v gibbous.Tensor an entry for each column
---@param options? gibbous.FunctorOptions
---@return gibbous.Tensor
function gb.sub_row(x, v, options) end

---In place: x[i, j] − v[j].
---
---```lua
---print(gb.ones(2, 3):sub_row_(gb.tensor { 10, 20, 30 })) --> {{-9, -19, -29}, {-9, -19, -29}}
---```
---@param x gibbous.Tensor
---@param v gibbous.Tensor an entry for each column
---@param options? gibbous.MaskOption
---@return gibbous.Tensor
function gb.sub_row_(x, v, options) end

---x[i, j]·v[i].
---
---```lua
---print(gb.ones(2, 3):mul_col(gb.tensor { 10, 20 })) --> {{10, 10, 10}, {20, 20, 20}}
---```
---@param x gibbous.Tensor
---@param v gibbous.Tensor an entry for each row
---@param options? gibbous.FunctorOptions
---@return gibbous.Tensor
function gb.mul_col(x, v, options) end

---In place: x[i, j]·v[i].
---
---```lua
---print(gb.ones(2, 3):mul_col_(gb.tensor { 10, 20 })) --> {{10, 10, 10}, {20, 20, 20}}
---```
---@param x gibbous.Tensor
---@param v gibbous.Tensor an entry for each row
---@param options? gibbous.MaskOption
---@return gibbous.Tensor
function gb.mul_col_(x, v, options) end

---x[i, j]·v[j].
---
---```lua
---print(gb.ones(2, 3):mul_row(gb.tensor { 10, 20, 30 })) --> {{10, 20, 30}, {10, 20, 30}}
---```
---@param x gibbous.Tensor
---@param v gibbous.Tensor an entry for each column
---@param options? gibbous.FunctorOptions
---@return gibbous.Tensor
function gb.mul_row(x, v, options) end

---In place: x[i, j]·v[j].
---
---```lua
---print(gb.ones(2, 3):mul_row_(gb.tensor { 10, 20, 30 })) --> {{10, 20, 30}, {10, 20, 30}}
---```
---@param x gibbous.Tensor
---@param v gibbous.Tensor an entry for each column
---@param options? gibbous.MaskOption
---@return gibbous.Tensor
function gb.mul_row_(x, v, options) end

---x[i, j]/v[i].
---
---```lua
---print(gb.ones(2, 3):div_col(gb.tensor { 10, 20 })) --> {{0.1, 0.1, 0.1}, {0.05, 0.05, 0.05}}
---```
---@param x gibbous.Tensor
---@param v gibbous.Tensor an entry for each row
---@param options? gibbous.FunctorOptions
---@return gibbous.Tensor
function gb.div_col(x, v, options) end

---In place: x[i, j]/v[i].
---
---```lua
---print(gb.ones(2, 3):div_col_(gb.tensor { 10, 20 })) --> {{0.1, 0.1, 0.1}, {0.05, 0.05, 0.05}}
---```
---@param x gibbous.Tensor
---@param v gibbous.Tensor an entry for each row
---@param options? gibbous.MaskOption
---@return gibbous.Tensor
function gb.div_col_(x, v, options) end

---x[i, j]/v[j].
---
---```lua
---print(gb.ones(2, 3):div_row(gb.tensor { 10, 20, 30 })) --> {{0.1, 0.05, 0.0333333}, {0.1, 0.05, 0.0333333}}
---```
---@param x gibbous.Tensor
---@param v gibbous.Tensor an entry for each column
---@param options? gibbous.FunctorOptions
---@return gibbous.Tensor
function gb.div_row(x, v, options) end

---In place: x[i, j]/v[j].
---
---```lua
---print(gb.ones(2, 3):div_row_(gb.tensor { 10, 20, 30 })) --> {{0.1, 0.05, 0.0333333}, {0.1, 0.05, 0.0333333}}
---```
---@param x gibbous.Tensor
---@param v gibbous.Tensor an entry for each column
---@param options? gibbous.MaskOption
---@return gibbous.Tensor
function gb.div_row_(x, v, options) end

---a·x + b·y.
---
---```lua
---print(gb.lincomb(2, 3, gb.ones(2), gb.range(1, 2))) --> {5, 8}
---```
---@param a number|gibbous.Tensor
---@param b number|gibbous.Tensor
---@param x gibbous.Tensor
---@param y gibbous.Tensor
---@param options? gibbous.FunctorOptions
---@return gibbous.Tensor
function gb.lincomb(a, b, x, y, options) end

---The function from x to the normal density, exp(−((x − mu)/sigma)²/2)/(sigma·√(2π)).
---
---```lua
---print(gb.normal_pdf(0, 1)(gb.tensor { 0, 1 })) --> {0.398942, 0.241971}
---```
---@param mu number|gibbous.Tensor
---@param sigma number|gibbous.Tensor
---@return fun(x: gibbous.Tensor|number): any
function gb.normal_pdf(mu, sigma) end

---The function from x to the logarithm of the normal density, −((x − mu)/sigma)²/2 − ln(sigma·√(2π)).
---
---```lua
---print(gb.normal_logpdf(0, 1)(gb.tensor { 0, 1 })) --> {-0.918939, -1.41894}
---```
---@param mu number|gibbous.Tensor
---@param sigma number|gibbous.Tensor
---@return fun(x: gibbous.Tensor|number): any
function gb.normal_logpdf(mu, sigma) end

---The function from x to x/(x + c), which is one half at x = c.
---
---```lua
---print(gb.hill(2)(gb.tensor { 2, 6 })) --> {0.5, 0.75}
---```
---@param c number|gibbous.Tensor
---@return fun(x: gibbous.Tensor|number): any
function gb.hill(c) end
