# The call's id names the file, so a call that is tried again files one ticket, not two.
set -eu
mkdir -p tickets
cat > "tickets/$PATCHBAY_CALL_ID.json"
echo "Filed as tickets/$PATCHBAY_CALL_ID.json."
