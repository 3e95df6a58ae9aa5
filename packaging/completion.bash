# Completion of clrlens for bash. When the program offers nothing, the shell offers files.
# shellcheck shell=bash
_clrlens() {
    local word words=()
    # bash makes three words of --format=json.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
        [[ $word == = ]] || words+=("$word")
    done
    [[ ${COMP_WORDS[COMP_CWORD]} != = ]] || words+=("")
    COMPREPLY=()
    while IFS=$'\t' read -r word _; do
        COMPREPLY+=("$word")
    done < <("${1/#\~/$HOME}" --complete "${words[@]}" 2>/dev/null)
    if ((COMP_CWORD == 1 && ${#COMPREPLY[@]})) && [[ $2 != -* ]]; then
        compopt -o filenames
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
    fi
}
complete -o default -F _clrlens clrlens
