-- What the files of saved models share: a line that names the kind, and then a format version.
local check = require "gibbous.support.check"
local core = require "gibbous.core"

local WORD = "<I4"

---@class gibbous.SavedFormat
---@field magic string
---@field version integer
---@field writer string for messages

local saved = {}

---@param format gibbous.SavedFormat
---@param path string
---@param body string
function saved.write(format, path, body)
  core.write_bytes(path, format.magic .. WORD:pack(format.version) .. body)
end

---@param format gibbous.SavedFormat
---@param path any
---@param parse fun(handle: file*): any reads what follows the version; nil if that is not one whole model
---@return any
function saved.read(format, path, parse)
  if type(path) ~= "string" or path:find "\0" then
    core.expected(path, "path", "a string")
  end
  local handle <close>, problem = io.open(path, "rb")
  if not handle then
    return check.fail("cannot read %s", problem)
  end
  local start = handle:read(#format.magic + 4) or ""
  if #start < #format.magic + 4 or start:sub(1, #format.magic) ~= format.magic then
    check.fail("cannot read %s: it is not a file from %s", path, format.writer)
  end
  local version = WORD:unpack(start, #format.magic + 1)
  if version ~= format.version then
    local text = "cannot read %s: it has format version %d, and this gibbous knows only %d; upgrade gibbous"
    check.fail(text, path, version, format.version)
  end
  return parse(handle) or check.fail("cannot read %s: the file is truncated or damaged", path)
end

return saved
