---@meta
-- Convolutional network layers

---@class gibbous
local gb = {}

---@class gibbous.nn
gb.nn = {}

---@alias gibbous.nn.Pair integer|integer[] one number for both axes, or {rows, columns}

---@class gibbous.nn.Blend
---@field out? gibbous.Tensor receives alpha·result + beta·out
---@field alpha? number 1
---@field beta? number 0, in which case out is not read

---@class gibbous.nn.ConvOptions: gibbous.nn.Blend
---@field stride? gibbous.nn.Pair 1
---@field padding? gibbous.nn.Pair zeros on each side; 0
---@field groups? integer 1; each group of the filters sees only its own group of the channels
---@field channels? gibbous.Tensor|integer[][] a row for each group, with the channels of x that its filters see
---@field precision? "float32"|"tf32" "tf32" lets a GPU round float32 operands to 11 bits, and is faster
---@field method? "auto"|"cudnn"|"unfold" "auto" takes the quickest that the device has
---@field workspace? integer the most bytes of scratch memory; 1 GiB

---@class gibbous.nn.UnfoldOptions
---@field stride? gibbous.nn.Pair 1
---@field padding? gibbous.nn.Pair zeros on each side; 0
---@field dilation? gibbous.nn.Pair the distance between a window's pixels; 1

---@class gibbous.nn.PoolOptions
---@field stride? gibbous.nn.Pair k
---@field padding? gibbous.nn.Pair 0, and less than k

---@class gibbous.nn.PoolBackwardOptions: gibbous.nn.PoolOptions, gibbous.nn.Blend

---@class gibbous.nn.NormOptions
---@field denominator? boolean returns D as well, which saves the backward pass from computing it again
---@field blocked? boolean for cross_channel_norm only

---@class gibbous.nn.NormBackwardOptions: gibbous.nn.Blend
---@field denominator? gibbous.Tensor D, from the forward pass
---@field blocked? boolean for cross_channel_norm_backward only

---@class gibbous.nn.GroupOptions
---@field op? "norm"|"max"|"sum_squares"|"first"|"mean" "norm"
---@field eps? number for "norm"; 0

---@class gibbous.nn.GroupBackwardOptions: gibbous.nn.GroupOptions, gibbous.nn.Blend

---@class gibbous.nn.SubsampleOptions: gibbous.nn.Blend
---@field start? gibbous.nn.Pair the first row and column that are kept; 1

---Slides filters over images: y[n, f, i, j] is the sum of filter f times window (i, j) of image n, over the
---channels of the filter's group. Filters are not flipped, and there is no bias. The result has
---⌊(H + 2·padding − rows)/stride⌋ + 1 rows, and columns likewise.
---
---```lua
---local x, w = gb.randn(8, 3, 28, 28), gb.randn(16, 3, 5, 5)
---print(table.unpack(gb.nn.conv2d(x, w, { stride = 2, padding = 2 }):shape())) -- 8 16 14 14
---```
---@param x gibbous.Tensor (N, C, H, W), or a suffix of that
---@param w gibbous.Tensor (F, C/groups, rows, columns), or a suffix of that
---@param options? gibbous.nn.ConvOptions
---@return gibbous.Tensor
function gb.nn.conv2d(x, w, options) end

---The gradient of conv2d for its images, which is also the transposed convolution of delta.
---
---```lua
---print(gb.nn.conv2d_backward_input(gb.ones(2, 2), { 3, 3 }, gb.ones(2, 2)))
---```
---@param delta gibbous.Tensor the gradient for conv2d's result
---@param x gibbous.Tensor|integer[] the images, or their shape
---@param w gibbous.Tensor
---@param options? gibbous.nn.ConvOptions
---@return gibbous.Tensor
function gb.nn.conv2d_backward_input(delta, x, w, options) end

---The gradient of conv2d for its filters, summed over the images.
---
---```lua
---local x, w = gb.randn(8, 3, 10, 10), gb.randn(4, 3, 3, 3)
---local delta = gb.nn.conv2d(x, w) -- of half the sum of squares
---gb.nn.conv2d_backward_weight(delta, x, w, { out = w, alpha = -1e-3, beta = 1 }) -- a step of descent
---```
---@param delta gibbous.Tensor the gradient for conv2d's result
---@param x gibbous.Tensor
---@param w gibbous.Tensor|integer[] the filters, or their shape
---@param options? gibbous.nn.ConvOptions
---@return gibbous.Tensor
function gb.nn.conv2d_backward_weight(delta, x, w, options) end

---How a device convolves by default: "cudnn" on a GPU if cuDNN 9 is found, else "unfold". A convolution that
---cuDNN has no engine for is unfolded too, and a GPU takes the plain sums for few channels.
---`explain` of a fused function names the method of each one.
---
---```lua
---print(gb.nn.conv2d_method())
---```
---@param device? string the default device
---@return "cudnn"|"unfold"
function gb.nn.conv2d_method(device) end

---The maximum of each k × k window, over its pixels inside the image; NaN if one of them is.
---
---```lua
---print(gb.nn.max_pool2d(gb.range(1, 16):reshape(4, 4), 2))
---```
---@param x gibbous.Tensor with rows and columns as its last two axes
---@param k gibbous.nn.Pair
---@param options? gibbous.nn.PoolOptions
---@return gibbous.Tensor
function gb.nn.max_pool2d(x, k, options) end

---The gradient of max_pool2d. Each window adds its delta to its first maximum, in row-major order.
---
---```lua
---print(gb.nn.max_pool2d_backward(gb.tensor { { 5 } }, gb.tensor { { 1, 7 }, { 7, 2 } }, 2))
---```
---@param delta gibbous.Tensor
---@param x gibbous.Tensor
---@param k gibbous.nn.Pair
---@param options? gibbous.nn.PoolBackwardOptions
---@return gibbous.Tensor
function gb.nn.max_pool2d_backward(delta, x, k, options) end

---The sum of each k × k window divided by k², at the edges too.
---
---```lua
---print(gb.nn.avg_pool2d(gb.ones(4, 4), 3, { stride = 1, padding = 1 }))
---```
---@param x gibbous.Tensor with rows and columns as its last two axes
---@param k gibbous.nn.Pair
---@param options? gibbous.nn.PoolOptions
---@return gibbous.Tensor
function gb.nn.avg_pool2d(x, k, options) end

---The gradient of avg_pool2d. Each window adds delta/k² to each of its pixels.
---
---```lua
---print(gb.nn.avg_pool2d_backward(gb.tensor { { 4, 8 } }, { 2, 4 }, 2))
---```
---@param delta gibbous.Tensor
---@param x gibbous.Tensor|integer[] the images, or their shape
---@param k gibbous.nn.Pair
---@param options? gibbous.nn.PoolBackwardOptions
---@return gibbous.Tensor
function gb.nn.avg_pool2d_backward(delta, x, k, options) end

---x·D^(−b), with D = 1 + a·Σ x² over a k × k patch of the same channel. The patch starts ⌊k/2⌋ before the
---pixel on both axes, and is clipped to the image.
---
---```lua
---print(gb.nn.response_norm(gb.randn(4, 3, 3), 3, 0.1, 0.75))
---```
---@param x gibbous.Tensor (N, C, H, W), or a suffix of that
---@param k gibbous.nn.Pair
---@param a number at least 0
---@param b number
---@param options? gibbous.nn.NormOptions
---@return gibbous.Tensor y
---@return gibbous.Tensor? D only with `denominator`
function gb.nn.response_norm(x, k, a, b, options) end

---The gradient of response_norm.
---
---```lua
---local x = gb.randn(4, 3, 3)
---local y, D = gb.nn.response_norm(x, 3, 0.1, 0.75, { denominator = true })
---print(gb.nn.response_norm_backward(gb.ones_like(y), x, 3, 0.1, 0.75, { denominator = D }))
---```
---@param delta gibbous.Tensor
---@param x gibbous.Tensor
---@param k gibbous.nn.Pair
---@param a number
---@param b number
---@param options? gibbous.nn.NormBackwardOptions
---@return gibbous.Tensor
function gb.nn.response_norm_backward(delta, x, k, a, b, options) end

---x·D^(−b), with D = 1 + a·Σ x² over k channels at the same pixel, clipped to those there are. They start
---⌊k/2⌋ before the channel; or with `blocked`, the channels are cut into blocks of k. PyTorch's
---local_response_norm has alpha = k·a.
---
---```lua
---print(gb.nn.cross_channel_norm(gb.randn(4, 3, 3), 3, 0.1, 0.75))
---```
---@param x gibbous.Tensor (N, C, H, W), or a suffix of that
---@param k integer
---@param a number at least 0
---@param b number
---@param options? gibbous.nn.NormOptions
---@return gibbous.Tensor y
---@return gibbous.Tensor? D only with `denominator`
function gb.nn.cross_channel_norm(x, k, a, b, options) end

---The gradient of cross_channel_norm.
---
---```lua
---local x = gb.randn(4, 3, 3)
---local y, D = gb.nn.cross_channel_norm(x, 3, 0.1, 0.75, { denominator = true })
---print(gb.nn.cross_channel_norm_backward(gb.ones_like(y), x, 3, 0.1, 0.75, { denominator = D }))
---```
---@param delta gibbous.Tensor
---@param x gibbous.Tensor
---@param k integer
---@param a number
---@param b number
---@param options? gibbous.nn.NormBackwardOptions
---@return gibbous.Tensor
function gb.nn.cross_channel_norm_backward(delta, x, k, a, b, options) end

---x·D^(−b), with D = 1 + a·Σ m² over the patch of response_norm, where m is x less its own patch's sum
---divided by k². The numerator is x, not m.
---
---```lua
---print(gb.nn.contrast_norm(gb.randn(4, 3, 3), 3, 0.1, 0.75))
---```
---@param x gibbous.Tensor (N, C, H, W), or a suffix of that
---@param k gibbous.nn.Pair
---@param a number at least 0
---@param b number
---@param options? gibbous.nn.NormOptions
---@return gibbous.Tensor y
---@return gibbous.Tensor? D only with `denominator`
function gb.nn.contrast_norm(x, k, a, b, options) end

---The gradient of contrast_norm.
---
---```lua
---local x = gb.randn(4, 3, 3)
---local y, D = gb.nn.contrast_norm(x, 3, 0.1, 0.75, { denominator = true })
---print(gb.nn.contrast_norm_backward(gb.ones_like(y), x, 3, 0.1, 0.75, { denominator = D }))
---```
---@param delta gibbous.Tensor
---@param x gibbous.Tensor
---@param k gibbous.nn.Pair
---@param a number
---@param b number
---@param options? gibbous.nn.NormBackwardOptions
---@return gibbous.Tensor
function gb.nn.contrast_norm_backward(delta, x, k, a, b, options) end

---Reduces each run of n consecutive entries along an axis, whose length n must divide: to √(Σ x² + eps), the
---maximum (maxout), Σ x², the first entry or the mean.
---
---```lua
---print(gb.nn.group_reduce(gb.tensor { 3, 4, 5, 12 }, 1)) -- 5, 13
---```
---@param x gibbous.Tensor
---@param axis integer
---@param n? integer 2
---@param options? gibbous.nn.GroupOptions
---@return gibbous.Tensor
function gb.nn.group_reduce(x, axis, n, options) end

---The gradient of group_reduce. It is 0 where a norm is 0, and goes to the first of equal maxima.
---
---```lua
---print(gb.nn.group_reduce_backward(gb.ones(2), gb.tensor { 3, 4, 5, 5 }, 1, 2, { op = "max" }))
---```
---@param delta gibbous.Tensor
---@param x gibbous.Tensor
---@param axis integer
---@param n? integer 2
---@param options? gibbous.nn.GroupBackwardOptions
---@return gibbous.Tensor
function gb.nn.group_reduce_backward(delta, x, axis, n, options) end

---A copy of every s-th row and column, from `start` on.
---
---```lua
---print(gb.nn.subsample(gb.range(1, 25):reshape(5, 5), 2, { start = 2 }))
---```
---@param x gibbous.Tensor with rows and columns as its last two axes
---@param s gibbous.nn.Pair
---@param options? gibbous.nn.SubsampleOptions
---@return gibbous.Tensor
function gb.nn.subsample(x, s, options) end

---The gradient of subsample: delta at the pixels that were kept, and 0 elsewhere.
---
---```lua
---print(gb.nn.subsample_backward(gb.ones(2, 2), { 4, 4 }, 2))
---```
---@param delta gibbous.Tensor
---@param x gibbous.Tensor|integer[] the images, or their shape
---@param s gibbous.nn.Pair
---@param options? gibbous.nn.SubsampleOptions
---@return gibbous.Tensor
function gb.nn.subsample_backward(delta, x, s, options) end

---One pass of gb.image.separable_filter: a convolution along one axis, with zeros outside, that keeps the size.
---Its gradient is the same pass with the kernel reversed.
---
---```lua
---print(gb.nn.blur1d(gb.eye(4), { 0.25, 0.5, 0.25 }, -1))
---```
---@param x gibbous.Tensor
---@param kernel gibbous.Tensor|number[] of odd length
---@param axis integer
---@param options? gibbous.nn.Blend
---@return gibbous.Tensor
function gb.nn.blur1d(x, kernel, axis, options) end

---A view of a block of each image, which must lie inside it.
---
---```lua
---print(gb.nn.crop(gb.range(1, 16):reshape(4, 4), 2, 3, 3, 2))
---```
---@param x gibbous.Tensor with rows and columns as its last two axes
---@param row integer the block's first, from 1
---@param column integer
---@param rows integer
---@param columns integer
---@return gibbous.Tensor
function gb.nn.crop(x, row, column, rows, columns) end

---Resamples each image about its centre, with the edge pixels repeated outside. Counting from 0, row i of H′
---samples row (i + ½ − H′/2)·scale + H/2 − ½, and columns likewise. The scale is H/H′ by default, which fits
---the whole image; above 1 it shrinks, with no smoothing.
---
---```lua
---print(gb.nn.resize_bilinear(gb.tensor { { 0, 4 }, { 8, 12 } }, 4))
---```
---@param x gibbous.Tensor with rows and columns as its last two axes
---@param size gibbous.nn.Pair of the result
---@param options? {scale?: number|number[]}
---@return gibbous.Tensor
function gb.nn.resize_bilinear(x, size, options) end

---Each filter times min(1, radius/‖filter‖), which projects it onto a ball. A filter spans `axes`: by default
---all but the first, or the whole of a vector. Unshared filters keep their positions out of `axes`.
---
---```lua
---print(gb.nn.renorm(gb.tensor { { 3, 4 }, { 0.3, 0.4 } }, 1))
---```
---@param w gibbous.Tensor
---@param radius number|gibbous.Tensor
---@param options? {axes?: gibbous.Axes}
---@return gibbous.Tensor
function gb.nn.renorm(w, radius, options) end

---renorm, in place.
---
---```lua
---local w = gb.randn(16, 3, 5, 5)
---gb.nn.renorm_(w, 2)
---print(w[1]:norm2())
---```
---@param w gibbous.Tensor
---@param radius number|gibbous.Tensor
---@param options? {axes?: gibbous.Axes}
---@return gibbous.Tensor w
function gb.nn.renorm_(w, radius, options) end

---The mean over the rows of −ln softmax(scores) at each row's class. It is a number, except inside `gb.grad` or a
---scan, where it is a tensor of no axes.
---
---```lua
---print(gb.nn.cross_entropy(gb.tensor { { 2, 0, 0 }, { 0, 0, 2 } }, gb.tensor { 1, 2 }))
---```
---@param scores gibbous.Tensor with a score for each class along its last axis
---@param classes gibbous.Tensor|integer[] from 1, in the shape of the other axes
---@return gibbous.Tensor|number
function gb.nn.cross_entropy(scores, classes) end

---Copies each window of the images to a column, as PyTorch's `unfold` does. The result is (N, C·rows·columns, windows),
---with no N if x has none. The windows come row by row, and so do a window's pixels, one channel after another.
---
---```lua
---local image = gb.range(1, 6):reshape(2, 3)
---print(gb.nn.unfold(image, 2):t()) --> {{1, 2, 4, 5}, {2, 3, 5, 6}}
---```
---@param x gibbous.Tensor (N, C, H, W), or a suffix of that, of any type
---@param k gibbous.nn.Pair the window's size
---@param options? gibbous.nn.UnfoldOptions
---@return gibbous.Tensor
function gb.nn.unfold(x, k, options) end
