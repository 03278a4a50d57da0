---@meta
-- Images
--
-- Each plane or channel of each image is treated on its own, unless a function says otherwise. I[y, x] in a formula
-- counts from 0. The [guide](../images.md) describes the layouts, the types and the edges.

---@class gibbous
local gb = {}

---@class gibbous.image
gb.image = {}

---@alias gibbous.Coordinates number|number[]|gibbous.Tensor

---@class gibbous.ImageOptions
---@field layout? "planar"|"interleaved"|"rgba" (…, H, W), the default; (…, H, W, C); or (…, H, W, 4) to three planes
---@field dtype? "float32"|"float64"|"uint8" of the result; by default the image's

---Convolves with out[x] = Σ kernel[j]·I[x − j], where j is 0 at the kernel's centre and I is 0 outside the image.
---
---```lua
---print(gb.image.separable_filter(gb.tensor { { 0, 1, 0, 0 } }, { 1, 2, 3 }, -1)) --> {{1, 2, 3, 0}}
---```
---@param image gibbous.Tensor
---@param kernel number[]|gibbous.Tensor of odd length
---@param axis? integer any axis of the tensor; by default both the height and the width
---@param options? gibbous.ImageOptions
---@return gibbous.Tensor
function gb.image.separable_filter(image, kernel, axis, options) end

---@class gibbous.GaussianOptions: gibbous.ImageOptions
---@field radius? integer ⌈3·sigma⌉

---`separable_filter` on both axes with e^(−j²/(2·sigma²)), scaled to sum to 1.
---
---```lua
---print(gb.image.gaussian_filter(gb.ones(9, 9), 1)[{ 5, 5 }]) --> 1
---```
---@param image gibbous.Tensor
---@param sigma number positive, in pixels
---@param options? gibbous.GaussianOptions
---@return gibbous.Tensor
function gb.image.gaussian_filter(image, sigma, options) end

---The mean of the square of side 2·radius + 1 around each pixel, with zeros outside the image.
---
---```lua
---print(gb.image.box_filter(gb.full({ 2, 3 }, 9), 1)) --> {{4, 6, 4}, {4, 6, 4}}
---```
---@param image gibbous.Tensor
---@param radius integer
---@param options? gibbous.ImageOptions
---@return gibbous.Tensor
function gb.image.box_filter(image, radius, options) end

---Filters both axes with (1, 4, 6, 4, 1)/16, repeating the edge pixels outward.
---
---```lua
---print(gb.image.gaussian_blur5(gb.tensor { { 16, 0, 0, 0 } })) --> {{11, 5, 1, 0}}
---```
---@param image gibbous.Tensor
---@param options? gibbous.ImageOptions
---@return gibbous.Tensor
function gb.image.gaussian_blur5(image, options) end

---(I[x + 1] − I[x − 1])/2 along an axis, with zeros outside the image. The result is a float.
---
---```lua
---print(gb.image.central_diff(gb.tensor { { 1, 4, 9 } }, -1)) --> {{2, 4, -2}}
---```
---@param image gibbous.Tensor
---@param axis integer any axis of the tensor
---@param options? gibbous.ImageOptions
---@return gibbous.Tensor
function gb.image.central_diff(image, axis, options) end

---atan2(gy, gx) and hypot(gx, gy), where gy and gx are the `central_diff` down and across. Both are floats.
---
---```lua
---local orientation, magnitude = gb.image.gradient_polar(gb.tensor { { 0, 6 }, { 8, 0 } })
---print(orientation[{ 1, 1 }], magnitude[{ 1, 1 }]) --> 0.927295  5
---```
---@param image gibbous.Tensor
---@param options? gibbous.ImageOptions
---@return gibbous.Tensor orientation in radians
---@return gibbous.Tensor magnitude
function gb.image.gradient_polar(image, options) end

---Every other pixel of `gaussian_blur5`, from the first: ⌈H/2⌉ × ⌈W/2⌉.
---
---```lua
---print(gb.image.pyr_down(gb.tensor { { 16, 0, 0, 0 } })) --> {{11, 1}}
---```
---@param image gibbous.Tensor
---@param options? gibbous.ImageOptions
---@return gibbous.Tensor
function gb.image.pyr_down(image, options) end

---@class gibbous.ResizeOptions: gibbous.ImageOptions
---@field size? integer|integer[] the result's side, or {height, width}

---Doubles an image: out[y, x] is the bilinear value at (y/2, x/2). The size is 2H × 2W by default; give the finer
---level's size to undo a `pyr_down` of an odd one.
---
---```lua
---print(gb.image.pyr_up(gb.tensor { { 0, 2 } })) --> {{0, 1, 2, 2}, {0, 1, 2, 2}}
---```
---@param image gibbous.Tensor
---@param options? gibbous.ResizeOptions
---@return gibbous.Tensor
function gb.image.pyr_up(image, options) end

---@class gibbous.PyramidOptions: gibbous.ImageOptions
---@field base? integer|integer[] the largest side, or {height, width}, for the first level

---A list of levels, each the `pyr_down` of the one before. The first is the image, and may share its memory; an image
---larger than `base` is halved until it fits. `levels[l][c]` is a view of a plane.
---
---```lua
---local levels = gb.image.pyramid(gb.rand(3, 20, 30), 3)
---print(table.unpack(levels[3]:shape())) --> 3  5  8
---```
---@param image gibbous.Tensor
---@param depth integer how many levels, up to 64
---@param options? gibbous.PyramidOptions
---@return gibbous.Tensor[]
function gb.image.pyramid(image, depth, options) end

---@class gibbous.SampleOptions: gibbous.ImageOptions
---@field mode? "bilinear"|"nearest" "bilinear"; half way between two pixels, "nearest" takes the first

---Reads an image at (y, x), or a volume at (z, y, x). Coordinates count from 1, with pixel centres at the whole
---numbers, and are clamped to the image. They broadcast together, and their shape replaces the image's sides.
---
---```lua
---print(gb.image.sample(gb.tensor { { 0, 10 }, { 20, 30 } }, { 1, 1.5, 9 }, 1.5)) --> {5, 15, 25}
---```
---@param image gibbous.Tensor
---@param first gibbous.Coordinates y, or z
---@param second gibbous.Coordinates x, or y
---@param third? gibbous.Coordinates x in a volume
---@param options? gibbous.SampleOptions
---@return gibbous.Tensor
function gb.image.sample(image, first, second, third, options) end

---@class gibbous.ShiftOptions: gibbous.ResizeOptions
---@field fill? number|"fade" 0; "fade" continues the image, and blends into its first pixel over eight pixels

---Resizes to `size` (by default the image's own), and then moves right by dx and down by dy of the result's pixels.
---From side S to side T, out[y, x] is the bilinear value at ((y − dy)·S/T, (x − dx)·S/T), or `fill` where y − dy or
---x − dx is outside [0, T).
---
---```lua
---local batch = gb.tensor { { { 1, 2, 3 } }, { { 4, 5, 6 } } }
---print(gb.image.shift(batch, { 1, -0.5 }, 0):squeeze()) --> {{0, 1, 2}, {4.5, 5.5, 6}}
---```
---@param image gibbous.Tensor
---@param dx gibbous.Coordinates one number, or one for each image
---@param dy gibbous.Coordinates
---@param options? gibbous.ShiftOptions
---@return gibbous.Tensor
function gb.image.shift(image, dx, dy, options) end

---@class gibbous.ClassOptions
---@field size? integer|integer[] the result's side, or {height, width}; the image's times `scale`, rounded
---@field layout? "planar"|"interleaved"|"rgba" "planar"

---Which diagonal neighbour each pixel of a smoothed colour image is most like. For output (y, x), Dₖ is the squared
---distance between the colours at p = (y, x)/scale and at p + (1, 1), (−1, 1), (1, −1) and (−1, −1), for k = 0…3.
---With k the least's, the result has four uint8 channels: 255·(k mod 2), 255·⌊k/2⌋, 0 and Σ D − 4·min D, saturated.
---
---```lua
---local stripes = gb.eye(3):expand(3, 3, 3)
---print(gb.image.pixel_classes(stripes)[{ {}, 2, 2 }]) --> {0, 0, 0, 6}
---```
---@param image gibbous.Tensor with three channels
---@param scale? number 1
---@param options? gibbous.ClassOptions
---@return gibbous.Tensor
function gb.image.pixel_classes(image, scale, options) end

---Rotates red, green and blue in 0…255 to three float channels in about [−1, 1]:
---
---- 0.004531772·(441.3285 − 0.5525·R − 0.5719·G − 0.6063·B) − 1
---- 0.005369070·(177.8115 + 0.7152·R + 0.0483·G − 0.6973·B) − 1
---- 0.004813808·(206.6520 − 0.4281·R + 0.8189·G − 0.3823·B) − 1
---
---```lua
---print(gb.image.decorrelate_rgb(gb.zeros(3, 1, 1)):flatten()) --> {1, -0.0453176, -0.00521695}
---```
---@param image gibbous.Tensor with three channels
---@param options? gibbous.ImageOptions
---@return gibbous.Tensor
function gb.image.decorrelate_rgb(image, options) end

---The (H + 1) × (W + 1) sums J of the pixels above and to the left, in float64 by default. Rows a…b and columns c…d
---sum to `J[{b + 1, d + 1}] - J[{a, d + 1}] - J[{b + 1, c}] + J[{a, c}]`.
---
---```lua
---print(gb.image.integral_image(gb.tensor { { 1, 2 }, { 3, 4 } })) --> {{0, 0, 0}, {0, 1, 3}, {0, 4, 10}}
---```
---@param image gibbous.Tensor
---@param options? gibbous.ImageOptions
---@return gibbous.Tensor
function gb.image.integral_image(image, options) end
