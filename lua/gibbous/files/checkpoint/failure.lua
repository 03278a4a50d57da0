-- Errors that a checkpoint says in its own words.
local check = require "gibbous.support.check"

local failure = {}

---Calls f. Ctrl-C and a want of memory are no fault of the file's, and pass through.
---@param f function
---@param ... any
---@return any result nil if it failed
---@return string cause without the line and function that start a message
function failure.try(f, ...)
  local worked, result = pcall(f, ...)
  if worked then
    return result, ""
  end
  local cause = tostring(result):gsub("^.-gb%.[%a.]+: ", ""):gsub("^gibbous[%w_.]*:%d+: ", "")
  if cause:find "interrupted!$" or cause:find "^out of memory" or cause:find "^not enough memory" then
    error(result, 0)
  end
  return nil, cause
end

---@param path string
---@param cause string
function failure.damaged(path, cause)
  check.fail("cannot read %s: the checkpoint is damaged: %s", path, cause)
end

---@param path string
---@param what string that this gibbous does not know
function failure.too_new(path, what)
  check.fail("cannot read %s: it has %s, which this gibbous does not know; upgrade gibbous", path, what)
end

return failure
