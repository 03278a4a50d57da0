-- gb.load and gb.save, which pick a format by the file's name.
local check = require "gibbous.check"
local core = require "gibbous.core"
local gb = core.gb

local plain = {}

---@param path any
---@return string name in lower case, without its folders
local function name_of(path)
  if type(path) ~= "string" then
    core.expected(path, "path", "a string")
  end
  return path:lower():match "[^/]*$"
end

---Reads .npy or IDX, either of which may be compressed with gzip.
---@param path string
---@param options? gibbous.Placement by default, the file's type and the default device
---@return gibbous.Tensor
function plain.load(path, options)
  options = check.options(options, "dtype, device")
  local name = name_of(path):gsub("%.gz$", "")
  local read ---@type function
  if name:find "%.npy$" then
    read = core.read_npy
  elseif name:find "%-ubyte$" or name:find "[-.]idx%d*$" or name:find "[-.]idx%d+%-%a+$" then
    read = core.read_idx
  else
    check.fail("cannot tell the format of %s: the name must end in .npy, -ubyte or .idx, and may add .gz", path)
  end
  local stored <const> = read(path)
  local x = stored:to { dtype = options.dtype, device = options.device or gb.device() }
  if x:dtype() == stored:dtype() and x:device() == "cpu" then
    return stored
  end
  stored:free()
  return x
end

---@param image gibbous.Tensor
---@return gibbous.Tensor pixels uint8, height × width × channels
local function to_pixels(image)
  local planes = image:ndim() == 2 and image:unsqueeze(1) or image
  if planes:ndim() ~= 3 or #planes < 1 or #planes > 4 then
    core.expected(image, "a picture", "height x width, or 1 to 4 channels x height x width")
  end
  if check.is_float(image) or image:dtype() == "bool" then
    planes = planes:to("float32"):affine(255, 0.5)
  end
  return planes:clamp(0, 255):to("uint8"):permute(2, 3, 1)
end

---Writes .npy or .png. In a picture, floats run from 0 to 1 and integers from 0 to 255.
---@param path string
---@param x gibbous.Tensor
function plain.save(path, x)
  local name = name_of(path)
  check.tensor(x, "x")
  if name:find "%.npy$" then
    core.write_npy(path, x)
  elseif name:find "%.png$" then
    core.write_png(path, core.fused(to_pixels, x))
  else
    check.fail("cannot tell the format of %s: the name must end in .npy or .png", path)
  end
end

require("gibbous.publish").plain(plain)
