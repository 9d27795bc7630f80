<?php

// Runs one statement through XDMoD's database class, and prints its rows as JSON.
// The argument is XDMoD's linker.php. Standard input is a JSON list: the statement, then its parameters.

try {
    require $argv[1];
    $parameters = json_decode(stream_get_contents(STDIN));
    $statement = CCR\DB::factory('datawarehouse')->handle()->prepare(array_shift($parameters));
    $statement->execute($parameters);
    $rows = $statement->columnCount() > 0 ? $statement->fetchAll(PDO::FETCH_NUM) : [];
    echo json_encode(array_map(fn ($row) => array_map('strval', $row), $rows));
} catch (Throwable $problem) {
    fwrite(STDERR, $problem->getMessage() . "\n");
    exit(1);
}
