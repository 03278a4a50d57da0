-- PNG and JPEG. Files interleave their channels, and tensors keep them as planes.
local check = require "gibbous.support.check"
local core = require "gibbous.core"

---@param path string
---@return gibbous.Tensor
local function load(path)
  local pixels <close> = core.read_picture(path)
  return (pixels:size(3) == 1 and pixels:squeeze(3) or pixels:permute(3, 1, 2)):clone()
end

---@param image gibbous.Tensor
---@return gibbous.Tensor pixels uint8, height × width × channels
local function to_pixels(image)
  local planes = check.tensor(image, "x"):ndim() == 2 and image:unsqueeze(1) or image
  if planes:ndim() ~= 3 or #planes < 1 or #planes > 4 then
    core.expected(image, "a picture", "height x width, or 1 to 4 channels x height x width")
  end
  if check.is_float(image) or image:dtype() == "bool" then
    planes = planes:to("float32"):affine(255, 0.5)
  end
  return planes:clamp(0, 255):to("uint8"):permute(2, 3, 1)
end

---@param path string
---@param image gibbous.Tensor
local function save_png(path, image)
  core.write_picture(path, core.fused(to_pixels, image))
end

---@param path string
---@param image gibbous.Tensor
---@param options table
local function save_jpg(path, image, options)
  local quality = options.quality == nil and 95 or check.integer(options.quality, "quality", 1, 100)
  local pixels = core.fused(to_pixels, image)
  if pixels:size(3) % 2 == 0 then
    core.expected(image, "a JPEG picture", "1 or 3 channels (only .png keeps transparency)")
  end
  core.write_picture(path, pixels, quality)
end

return {
  png = { load = load, save = save_png, plain_only = true },
  jpg = { load = load, save = save_jpg, save_options = "quality", plain_only = true },
}
